#include "codegen-c/unit.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "codegen-c/resumable.h"
#include "codegen-c/support.h"
#include "codegen-c/text.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

// What amd64 has left after `frontier` and `sp`. arm64 has no fewer.
constexpr unsigned kWordRegisters = 4;
constexpr unsigned kRealRegisters = 8;

/// Every symbol gets a C name of our own, so that it can clash with no keyword, built-in or other prototype.
std::string asm_label(const Symbol& symbol) { return fmt::format("__asm__(\"{}\")", ssa::linker_name(symbol)); }

std::string_view visibility(const Symbol& symbol) {
  return symbol.linkage == Linkage::Hidden ? "KT_HIDDEN" : "KT_PUBLIC";
}

std::string parameter_list(const CFunction& callee) {
  std::vector<std::string_view> types;
  for (const CType type : callee.params) types.push_back(c_type(type));
  // The callee may be variadic, and must then be told how many real registers are in use. No other callee minds.
  const auto is_real_type = [](CType type) { return is_real(type.type); };
  if (std::any_of(callee.params.begin(), callee.params.end(), is_real_type)) types.emplace_back("...");
  return types.empty() ? "void" : fmt::to_string(fmt::join(types, ", "));
}

}  // namespace

std::vector<bool> passed_in_registers(const Function& function) {
  std::vector<bool> in_register;
  unsigned words = 0;
  unsigned reals = 0;
  for (const Value param : function.blocks[kEntry].params) {
    in_register.push_back(is_real(function[param].type) ? reals++ < kRealRegisters : words++ < kWordRegisters);
  }
  return in_register;
}

std::string Unit::function_name(FunctionId id) const {
  return fmt::format("ml_{}_f{}", identifier_part(module_.functions[id].name), id);
}

std::string Unit::signature(FunctionId id) const {
  const Function& function = module_.functions[id];
  std::string text = fmt::format("KtResult {}(char* frontier{}", function_name(id), resumable_[id] ? ", char* sp" : "");
  const std::vector<bool> in_register = passed_in_registers(function);
  for (std::size_t i = 0; i < in_register.size(); ++i) {
    const Value param = function.blocks[kEntry].params[i];
    if (in_register[i]) put(text, ", {} v{}", c_type(function[param].type), param);
  }
  return text + ")";
}

std::string Unit::function(FunctionId id) {
  std::string name = function_name(id);
  if (is_new(name)) put(declarations_, "KT_HIDDEN {}{};\n", resumable_[id] ? "KT_NOINLINE " : "", signature(id));
  return name;
}

std::string Unit::resumer(FunctionId id, std::uint32_t piece) {
  std::string name = function_name(id) + (piece == 0 ? "_resume" : fmt::format("_piece{}", piece));
  if (is_new(name)) put(declarations_, "KT_HIDDEN KtResume {};\n", name);
  return name;
}

std::string Unit::declare_object(SymbolId id, std::string_view type, std::string_view suffix) {
  const Symbol& symbol = module_.symbols[id];
  for (const std::string_view own : {kStateSymbol, kRunSymbol, kStartSymbol, kBarrierSymbol}) {
    if (symbol.name == own) return symbol.name;
  }
  std::string name = fmt::format("s{}_{}", id, identifier_part(symbol.name));
  if (is_new(name)) {
    put(declarations_, "extern {} {} {}{} {};\n", visibility(symbol), type, name, suffix, asm_label(symbol));
  }
  return name;
}

std::string Unit::address(SymbolId id, std::int64_t offset) {
  const std::string name = declare_object(id, "char", "[]");
  return offset == 0 ? fmt::format("(u64)&{}", name) : fmt::format("((u64)&{} + {})", name, literal(Type::I64, offset));
}

std::string Unit::load_address(SymbolId id, std::int64_t offset) {
  if (module_.symbols[id].linkage != Linkage::External) return address(id, offset);
  // It may be a function, which a linker refuses to treat as the variable that we declare, unless the address is data.
  const std::string cell = declare_object(id, "char", "[]") + "_address";
  if (is_new(cell)) put(declarations_, "static const volatile u64 {} = {};\n", cell, address(id, 0));
  return offset == 0 ? cell : fmt::format("({} + {})", cell, literal(Type::I64, offset));
}

std::string Unit::call_c(std::uint32_t index, const std::vector<std::string>& args) {
  const CFunction& callee = module_.c_functions[index];
  if (callee.symbol == kNone) {
    return fmt::format("(({} (*)({})){})({})", c_type(callee.result), parameter_list(callee), args[0],
                       fmt::join(args.begin() + 1, args.end(), ", "));
  }
  const Symbol& symbol = module_.symbols[callee.symbol];
  const std::string name = fmt::format("c{}_{}", index, identifier_part(symbol.name));
  if (is_new(name)) {
    put(declarations_, "{} {} {}({}) {};\n", visibility(symbol), c_type(callee.result), name, parameter_list(callee),
        asm_label(symbol));
  }
  // clang knows libm by its linker names, and would fold or move such a call whatever the rounding mode.
  const auto pinned = [](Type type, const std::string& text) {
    return is_real(type) ? fmt::format("kt_pin_{}({})", c_type(type), text) : text;
  };
  std::vector<std::string> passed;
  for (std::size_t i = 0; i < args.size(); ++i) passed.push_back(pinned(callee.params[i].type, args[i]));
  return pinned(callee.result.type, fmt::format("{}({})", name, fmt::join(passed, ", ")));
}

std::string Unit::suspending_wrapper(std::uint32_t index) {
  const CFunction& callee = module_.c_functions[index];
  const bool is_indirect = callee.symbol == kNone;
  std::string name =
      fmt::format("suspend{}_{}", index, is_indirect ? "" : identifier_part(module_.symbols[callee.symbol].name));
  if (!is_new(name)) return name;

  std::string text = fmt::format("static KT_NOINLINE KtResult {}(char* frontier, char* top", name);
  std::vector<std::string> args;
  const auto add_parameter = [&](Type type) {
    put(text, ", {} {}", c_type(type), args.emplace_back(fmt::format("a{}", args.size())));
  };
  if (is_indirect) add_parameter(Type::I64);
  for (const CType param : callee.params) add_parameter(param.type);
  text += ") {\n  KT_FRONTIER = (u64)frontier;\n  KT_STACK_TOP = (u64)top;\n";
  if (leaves_thread(module_, callee)) {
    put(text, "  {};\n  return (KtResult){{0, 0}};\n",
        callee.kind == CKind::ReturnToC ? "KT_STACK_CHANGED = KT_RETURNING_TO_C" : call_c(index, args));
  } else {
    const std::string call = call_c(index, args);
    const Type result = callee.result.type;
    put(text, "  u64 value = {};\n", result == Type::None ? "(" + call + ", 0)" : to_word(result, call));
    text += "  if (KT_STACK_CHANGED) kt_drop_c_stack(value);\n  return (KtResult){(char*)KT_FRONTIER, value};\n";
  }
  declarations_ += text + "}\n";
  return name;
}

std::string Unit::layout(const std::vector<std::uint32_t>& words) {
  const auto [entry, added] = layouts_.emplace(words, layouts_.size());
  if (added) put(declarations_, "static const u32 layout{}[] = {{{}}};\n", entry->second, fmt::join(words, ", "));
  return fmt::format("layout{}", entry->second);
}

std::string Unit::text() const { return prelude() + declarations_ + definitions_; }

}  // namespace kiloton::codegen_c
