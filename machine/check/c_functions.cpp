#include <algorithm>
#include <string_view>

#include "machine/builtins.h"
#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

struct Implication {
  unsigned flag;
  unsigned needs;
  std::string_view message;
};

constexpr Implication kImplications[] = {
    {CFunction::kSwitchesFrom, CFunction::kSwitchesTo, "maySwitchThreadsFrom needs maySwitchThreadsTo"},
    {CFunction::kSwitchesTo, CFunction::kMayCollect, "maySwitchThreadsTo needs mayGC"},
    {CFunction::kMayCollect, CFunction::kReentrant, "mayGC needs modifiesFrontier, readsStackTop and writesStackTop"},
    {CFunction::kWritesStackTop, CFunction::kReadsStackTop, "writesStackTop needs readsStackTop"},
};

/// The runtime's functions whose calls the optimiser understands or makes. A letter stands for a Class.
struct Known {
  std::string_view name;
  std::string_view signature;
  bool may_collect;
};

constexpr Known kKnown[] = {
    {"GC_collect", "qlw:", true},
    {"GC_sequenceAllocate", "qlll:p", true},
    {"GC_sequenceCopy", "qplpll:", false},
    {"Thread_returnToC", ":", true},
};

void check_flags(const Cursor& at, const CFunction& function) {
  for (const Implication& rule : kImplications) {
    if (function.has(rule.flag) && !function.has(rule.needs)) at.fail(std::string(rule.message));
  }
  if (function.has(CFunction::kSwitchesTo) && function.result != kUnit)
    at.fail("a C function with maySwitchThreadsTo can have no result");
  if (function.ensures_bytes_free != kNone && !function.has(CFunction::kMayCollect))
    at.fail("ensuresBytesFree needs mayGC");
  for (const std::uint32_t position : {function.bytes_needed, function.ensures_bytes_free}) {
    if (position == kNone) continue;
    if (function.symbol == kNone || position >= function.args.size() || function.args[position] != kWord64) {
      at.fail("argument {} of the C function cannot be a number of bytes", position);
    }
  }
}

void require_passable(const Cursor& at, TypeId id, std::optional<CType> c_type, std::string_view role) {
  // C does not tell the kinds of pointer from 64-bit words.
  const auto merged = [](Class storage) {
    return storage == Class::Objptr || storage == Class::CPointer ? Class::Word64 : storage;
  };
  const Type& type = at.program.types[id];
  if (!c_type || !type.is_storable() || merged(class_of(type)) != merged(c_type->storage)) {
    at.fail("the C prototype does not fit {}, of type {}", role, at.type(id));
  }
}

void check_known(const Cursor& at, const CFunction& function) {
  const std::string& name = at.program.symbols[function.symbol].name;
  const auto* const known =
      std::find_if(std::begin(kKnown), std::end(kKnown), [&](const Known& k) { return k.name == name; });
  if (known == std::end(kKnown)) return;
  const auto letter = [&](TypeId type) { return letter_of(class_of(at.program.types[type])); };
  std::string signature;
  for (const TypeId type : function.args) signature += letter(type);
  signature += ':';
  if (function.result != kUnit) signature += letter(function.result);
  if (signature != known->signature || function.has(CFunction::kMayCollect) != known->may_collect) {
    at.fail("{} is not described as the runtime defines it", name);
  }
}

void check_builtin(const Cursor& at, const CFunction& function) {
  const std::string& name = at.program.symbols[function.symbol].name;
  const std::optional<PrimitiveId> id = find_builtin(name);
  if (!id || primitive_for(at.program, function)) return;
  const Primitive& wanted = primitives()[*id];
  at.fail("{} takes one {} and gives {}", name, at.type(wanted.arguments[0]),
          wanted.result == kUnit ? "nothing" : "a word");
}

}  // namespace

void check_c_function(const CodeChecker& code, const CFunction& function) {
  const Cursor& at = code.at;
  check_flags(at, function);
  const std::size_t first = function.symbol == kNone ? 1 : 0;
  at.require_count(function.args.size(), first + function.c_args.size(), "argument", "the C prototype");
  for (std::size_t i = 0; i < function.args.size(); ++i) {
    require_passable(at, function.args[i], i < first ? CType{} : function.c_args[i - first],
                     fmt::format("argument {}", i + 1));
  }
  if (function.result != kUnit) require_passable(at, function.result, function.c_result, "the result");
  if (function.symbol == kNone) return;
  code.operands.check_symbol(function.symbol);
  check_known(at, function);
  check_builtin(at, function);
}

}  // namespace kiloton::machine::checking
