#include <algorithm>
#include <string_view>
#include <utility>

#include "machine/builtins.h"
#include "ssa/lift/context.h"

namespace kiloton::ssa::lifting {
namespace {

using machine::Operation;
using Renaming = std::pair<std::string_view, std::string_view>;

/// The imports that MLton defines in a header and that write memory, so that they are no primitives.
constexpr Renaming kLibmImports[] = {
    {"Real32_frexp", "frexpf"}, {"Real64_frexp", "frexp"}, {"Real32_modf", "modff"}, {"Real64_modf", "modf"}};

std::string_view name_in_libm(std::string_view name) {
  const auto* const found = std::ranges::find(kLibmImports, name, &Renaming::first);
  return found == std::end(kLibmImports) ? name : found->second;
}

bool is_from_basis(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"Date_",      "GC_",        "IEEEReal_",  "MLton_", "Net_",
                                            "NetHostDB_", "NetProtDB_", "NetServDB_", "OS_IO_", "Posix_",
                                            "Real32_",    "Real64_",    "Socket_",    "Stdio_", "Time_"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool has_exports(const machine::Program& program) {
  return std::ranges::any_of(
      program.symbols, [](const machine::Symbol& symbol) { return symbol.name == "GC_setCallFromCHandlerThread"; });
}

Linkage lift_scope(machine::Symbol::Scope scope) {
  if (scope == machine::Symbol::Scope::Private) return Linkage::Hidden;
  return scope == machine::Symbol::Scope::Public ? Linkage::Public : Linkage::External;
}

CType lift_c_type(machine::CType type) { return {lift_class(type.storage), type.is_signed}; }

class ImportLifter {
 public:
  ImportLifter(Context& context, Module& module) : context_(context), program_(context.program), module_(module) {}

  void run() {
    for (const machine::Symbol& symbol : program_.symbols) {
      context_.symbols.push_back(static_cast<SymbolId>(module_.symbols.size()));
      module_.symbols.push_back({symbol.name, lift_scope(symbol.scope)});
    }
    context_.state = module_.symbol("kt_state");
    context_.primitive_calls.assign(machine::primitives().size(), kNone);
    for (const machine::CFunction& function : program_.c_functions) context_.imports.push_back(lift_import(function));
    for (const machine::Statement& statement : program_.statement_pool) {
      if (statement.kind == machine::Statement::Kind::Primitive) use_primitive(statement.id);
      if (statement.kind == machine::Statement::Kind::New && statement.args.count != 0) use_sequence_allocate();
    }
  }

 private:
  std::uint32_t declare(std::string_view name, Linkage linkage, CKind kind, std::vector<CType> params,
                        CType result = {}) {
    return module_.c_function({module_.symbol(name, linkage), kind, std::move(params), result});
  }

  void use_sequence_allocate() {
    if (context_.sequence_allocate != kNone) return;
    context_.sequence_allocate =
        declare("GC_sequenceAllocate", Linkage::Hidden, CKind::Suspending, {4, CType{Type::I64}}, {Type::Ptr});
  }

  void use_primitive(machine::PrimitiveId id) {
    std::uint32_t& call = context_.primitive_calls[id];
    const machine::Primitive& primitive = machine::primitives()[id];
    if (call != kNone) return;
    constexpr CType kWord{Type::I64};
    constexpr CType kPointer{Type::Ptr};
    if (primitive.operation == Operation::CopyBytes) {
      call = declare("memmove", Linkage::External, CKind::Impure, {kWord, kWord, kWord}, kWord);
    } else if (primitive.operation == Operation::CopyElements) {
      call =
          declare("GC_sequenceCopy", Linkage::Hidden, CKind::Impure, {kWord, kPointer, kWord, kPointer, kWord, kWord});
    } else if (!primitive.libm_name.empty()) {
      std::vector<CType> params;
      for (const machine::TypeId type : primitive.arguments) params.push_back({lifted(type), type == machine::kWord32});
      call =
          declare(primitive.libm_name, Linkage::External, CKind::Pure, std::move(params), {lifted(primitive.result)});
    }
  }

  Type lifted(machine::TypeId type) const { return lift_type(program_.types[type]); }

  CKind kind_of(const machine::CFunction& function, std::string_view name) const {
    using Flag = machine::CFunction::Flag;
    if (name == "Thread_returnToC") return CKind::ReturnToC;
    if (function.has(Flag::kMayCollect)) return CKind::Suspending;
    if (function.bytes_needed != kNone) return CKind::Allocating;
    if (function.has(Flag::kReadsStackTop) || function.has(Flag::kModifiesFrontier)) return CKind::Suspending;
    // MLton often gets away with a callback from an import that is not `reentrant`, and its own tests count on that.
    if (has_exports_ && !function.has(Flag::kPure) && !is_from_basis(name)) return CKind::Suspending;
    // To MLton, a pure function may still read what its arguments point to.
    const bool sees_memory = std::any_of(function.args.begin(), function.args.end(), [&](machine::TypeId type) {
      return type == machine::kCPointer || program_.is_objptr(type);
    });
    return function.has(Flag::kPure) && !sees_memory ? CKind::Pure : CKind::Impure;
  }

  Import lift_import(const machine::CFunction& function) {
    const bool is_direct = function.symbol != kNone;
    const std::string_view name = is_direct ? std::string_view(program_.symbols[function.symbol].name) : "";
    if (name == "__builtin_trap") return {Import::Kind::Trap};
    if (name == "__builtin_unreachable") return {Import::Kind::Unreachable};
    if (const auto primitive = machine::primitive_for(program_, function)) {
      use_primitive(*primitive);
      return {Import::Kind::Primitive, *primitive};
    }
    CFunction lifted{is_direct ? context_.symbols[function.symbol] : kNone, kind_of(function, name)};
    if (const auto libm = name_in_libm(name); libm != name) lifted.symbol = module_.symbol(libm, Linkage::External);
    for (const machine::CType type : function.c_args) lifted.params.push_back(lift_c_type(type));
    if (function.c_result) lifted.result = lift_c_type(*function.c_result);
    if (lifted.kind == CKind::Allocating) lifted.bytes_needed = function.bytes_needed;
    module_.c_functions.push_back(std::move(lifted));
    return {Import::Kind::Call, static_cast<std::uint32_t>(module_.c_functions.size() - 1)};
  }

  Context& context_;
  const machine::Program& program_;
  Module& module_;
  const bool has_exports_ = has_exports(program_);
};

}  // namespace

void lift_imports(Context& context, Module& module) { ImportLifter(context, module).run(); }

}  // namespace kiloton::ssa::lifting
