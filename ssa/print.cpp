#include "ssa/print.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cctype>
#include <cmath>
#include <iterator>
#include <utility>

namespace kiloton::ssa {
namespace {

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c > '~' || c == '"' || c == '\\') {
      result += fmt::format("\\{:02x}", c);
    } else {
      result += static_cast<char>(c);
    }
  }
  return result + '"';
}

std::string quoted_if_odd(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  return !name.empty() && std::all_of(name.begin(), name.end(), is_plain) ? std::string(name) : quoted(name);
}

std::string displacement(std::int64_t bytes) {
  if (bytes == 0) return "";
  const auto bits = static_cast<std::uint64_t>(bytes);
  return bytes < 0 ? fmt::format(" - {}", 0 - bits) : fmt::format(" + {}", bits);
}

std::string constant(const Inst& inst) {
  if (inst.type == Type::I64) return fmt::to_string(inst.imm);
  if (!is_real(inst.type)) return fmt::format("{}:{}", inst.imm, name_of(inst.type));
  const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(inst.imm));
  const auto wide = std::bit_cast<double>(inst.imm);
  if (inst.type == Type::F32 && std::isfinite(single)) return fmt::format("{}:f32", single);
  if (inst.type == Type::F64 && std::isfinite(wide)) return fmt::format("{}:f64", wide);
  return fmt::format("{:#x}:{}", zero_extend(inst.imm, inst.type), name_of(inst.type));
}

std::string c_type(CType type) { return fmt::format("{}{}", type.is_signed ? "signed " : "", name_of(type.type)); }

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module), prototype_counts_(module.symbols.size()) {
    for (const Function& function : module.functions) ++name_counts_[function.name];
    for (const CFunction& callee : module.c_functions) {
      if (callee.symbol < prototype_counts_.size()) ++prototype_counts_[callee.symbol];
    }
  }

  std::string take() { return std::move(text_); }

  void put_module() {
    for (SymbolId id = 0; id < module_.symbols.size(); ++id) {
      put("symbol {} {}\n", symbol(id), kLinkageNames[static_cast<unsigned>(module_.symbols[id].linkage)]);
    }
    for (const KtObjectType& type : module_.object_types) {
      put("object_type {} bytes={} pointers={}{}\n", kObjectKindNames[type.kind], type.plain_bytes, type.pointer_count,
          type.has_identity != 0 ? " identity" : "");
    }
    for (const CFunction& callee : module_.c_functions) put_c_function(callee);
    for (const InlineAsm& assembly : module_.inline_asms) put_inline_asm(assembly);
    for (const Data& data : module_.data) put_data(data);
    for (std::size_t heap = 0; heap < module_.statics.size(); ++heap) {
      if (module_.statics[heap] != kNone) put("statics {} {}\n", heap, symbol(module_.statics[heap]));
    }
    if (module_.handles_signals) put("handles_signals\n");
    if (module_.shelf_reach != kShelfReach) put("shelf_reach {}\n", module_.shelf_reach);
    if (module_.main < module_.functions.size()) put("main {}\n", function_name(module_.main));
    for (FunctionId id = 0; id < module_.functions.size(); ++id) {
      put("\n");
      put_function(module_.functions[id], function_name(id));
    }
  }

  void put_function(const Function& function, std::string_view name) {
    put("func {}", name);
    put_params(function, function.blocks.empty() ? Values{} : function.blocks[kEntry].params);
    put("{}{} {{\n", function.may_raise ? "" : " no_raise", function.may_return ? "" : " no_return");
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      const Block& block = function.blocks[id];
      put("^{}", id);
      if (id != kEntry && !block.params.empty()) put_params(function, block.params);
      put(":\n");
      for (const Value value : block.insts) {
        put("  ");
        put_inst(function, value);
        put("\n");
      }
      if (block.terminator == kNone) continue;
      put("  ");
      put_inst(function, block.terminator);
      put_edges(function, block);
      put("\n");
    }
    put("}}\n");
  }

  void put_inst(const Function& function, Value value) {
    if (value >= function.values.size()) return put("{}", operand(function, value));
    const Inst& inst = function[value];
    if (inst.type != Type::None) put("%{}: {} = ", value, name_of(inst.type));
    put("{}", info(inst.op).name);
    if (inst.op == Op::Load || inst.op == Op::Store) return put_access(function, inst);
    if (inst.op == Op::Call || inst.op == Op::TailCall) put(" {}", function_name(inst.aux));
    if (inst.op == Op::CallC) put(" {}", c_function_name(inst.aux));
    if (inst.op == Op::InlineAsm) put(" #{}", inst.aux);
    if (!inst.args.empty()) put(" {}", operands(function, inst.args));
    if (inst.op == Op::Allocate || inst.op == Op::AllocateSequence) put(" type={}", inst.aux);
    if (uses_shelf(inst.op)) put(" shelf={}", inst.aux);
    if (inst.op == Op::Allocate) put(" bytes={}", inst.imm);
    if ((inst.op == Op::Call || inst.op == Op::CallC) && inst.imm != 0) put(" source={}", inst.imm);
  }

 private:
  template <typename... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  std::string symbol(SymbolId id) const {
    return id < module_.symbols.size() ? "@" + quoted_if_odd(module_.symbols[id].name) : fmt::format("@?{}", id);
  }

  std::string function_name(FunctionId id) const {
    if (id >= module_.functions.size()) return fmt::format("$?{}", id);
    const std::string& name = module_.functions[id].name;
    return "$" + quoted_if_odd(name_counts_.at(name) == 1 ? name : fmt::format("{}.{}", name, id));
  }

  std::string c_function_name(std::uint32_t index) const {
    const SymbolId id = index < module_.c_functions.size() ? module_.c_functions[index].symbol : kNone;
    return id < prototype_counts_.size() && prototype_counts_[id] == 1 ? symbol(id) : fmt::format("#{}", index);
  }

  std::string operand(const Function& function, Value value) const {
    if (value >= function.values.size()) return fmt::format("%?{}", value);
    const Inst& inst = function[value];
    if (inst.op == Op::Const) return constant(inst);
    if (inst.op == Op::Address) return symbol(inst.aux) + displacement(inst.imm);
    return fmt::format("%{}", value);
  }

  std::string operands(const Function& function, const Values& values) const {
    std::string text;
    for (const Value value : values) text += (text.empty() ? "" : ", ") + operand(function, value);
    return text;
  }

  void put_params(const Function& function, const Values& params) {
    put("(");
    for (std::size_t i = 0; i < params.size(); ++i) {
      const Type type = params[i] < function.values.size() ? function[params[i]].type : Type::None;
      put("{}%{}: {}", i == 0 ? "" : ", ", params[i], name_of(type));
    }
    put(")");
  }

  void put_access(const Function& function, const Inst& inst) {
    const auto arg = [&](std::size_t i) { return operand(function, i < inst.args.size() ? inst.args[i] : kNone); };
    // Parentheses keep the offset of an address apart from that of the access.
    put(" [{}", arg(0).starts_with('@') ? "(" + arg(0) + ")" : arg(0));
    if (inst.scale != 0) put(" + {}*{}", arg(1), inst.scale);
    put("{}]", displacement(inst.imm));
    if (inst.op == Op::Store) put(", {}", arg(inst.scale != 0 ? 2 : 1));
    if (inst.aux < kFirstMutableRegion) return put(" {}", kRegionNames[inst.aux]);
    put(" region={}", inst.aux);
  }

  void put_edges(const Function& function, const Block& block) {
    std::string_view separator = " -> ";
    for (const Edge& edge : block.edges) {
      put("{}^{}", std::exchange(separator, ", "), edge.target);
      if (!edge.args.empty()) put("({})", operands(function, edge.args));
      if (edge.likelihood != Likelihood::Unknown) put(" {}", kLikelihoodNames[static_cast<unsigned>(edge.likelihood)]);
    }
  }

  void put_c_function(const CFunction& callee) {
    std::vector<std::string> params;
    std::transform(callee.params.begin(), callee.params.end(), std::back_inserter(params), c_type);
    put("c_function {} {} ({}) -> {}", callee.symbol == kNone ? "*" : symbol(callee.symbol),
        kCKindNames[static_cast<unsigned>(callee.kind)], fmt::join(params, ", "), c_type(callee.result));
    if (callee.bytes_needed != kNone) put(" bytes_needed={}", callee.bytes_needed);
    put("\n");
  }

  void put_inline_asm(const InlineAsm& assembly) {
    put("inline_asm {}", quoted(assembly.text));
    for (const auto constraint : assembly.arguments) put(" {}", kConstraintNames[static_cast<unsigned>(constraint)]);
    for (const std::string& clobber : assembly.clobbers) put(" clobber={}", quoted(clobber));
    put("\n");
  }

  void put_data(const Data& data) {
    const std::string bytes(data.bytes.begin(), data.bytes.end());
    put("data {}{} {}", symbol(data.symbol), data.writable ? " writable" : "", quoted(bytes));
    for (const Relocation& relocation : data.relocations) {
      put(", {} = {}{}", relocation.offset, symbol(relocation.symbol), displacement(relocation.addend));
    }
    put("\n");
  }

  const Module& module_;
  boost::unordered_flat_map<std::string_view, unsigned> name_counts_;
  std::vector<unsigned> prototype_counts_;  // by symbol
  std::string text_;
};

}  // namespace

std::string print(const Module& module, const Function& function, Value instruction) {
  Printer printer(module);
  printer.put_inst(function, instruction);
  return printer.take();
}

std::string print(const Module& module, const Function& function) {
  Printer printer(module);
  printer.put_function(function, "$" + quoted_if_odd(function.name));
  return printer.take();
}

std::string print(const Module& module) {
  Printer printer(module);
  printer.put_module();
  return printer.take();
}

}  // namespace kiloton::ssa
