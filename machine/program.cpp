#include "machine/program.h"

#include <algorithm>

namespace kiloton::machine {
namespace {

/// Whether a type promises nothing about its bits.
bool is_plain(const Type& type) {
  return type.kind == Type::Kind::Bits || type.kind == Type::Kind::Word || type.kind == Type::Kind::Packed;
}

}  // namespace

bool Program::is_subtype(TypeId below, TypeId above) const {
  if (below == above) return true;
  const Type& low = types[below];
  const Type& high = types[above];
  if (low.bits != high.bits || low.kind == Type::Kind::Real) return false;
  if (high.kind != Type::Kind::Objptr) return is_plain(high);
  if (low.kind != Type::Kind::Objptr) return is_plain(low);
  return std::all_of(low.parts.begin(), low.parts.end(),
                     [&](ObjectTypeId id) { return std::binary_search(high.parts.begin(), high.parts.end(), id); });
}

ObjectTypeId Program::pointee(TypeId type) const {
  return is_objptr(type) && types[type].parts.size() == 1 ? types[type].parts[0] : kNone;
}

const Operand& Program::without_casts(OperandId operand) const {
  while (operands[operand].kind == Operand::Kind::Cast) operand = operands[operand].base;
  return operands[operand];
}

bool Program::same_variable(const Operand& a, const Operand& b) const {
  return a.kind == b.kind && a.value == b.value &&
         (a.kind == Operand::Kind::Slot || class_of(types[a.type]) == class_of(types[b.type]));
}

bool Program::imports(std::string_view name) const {
  return std::any_of(c_functions.begin(), c_functions.end(),
                     [&](const CFunction& f) { return f.symbol != kNone && symbols[f.symbol].name == name; });
}

Heap heap_for(const Program& program, const ObjectType& type) {
  Heap heap = Heap::Immutable;
  for (const Field& field : type.fields) {
    if (field.is_mutable) heap = std::max(heap, program.is_objptr(field.type) ? Heap::Root : Heap::Mutable);
  }
  return heap;
}

std::vector<bool> assigned_globals(const Program& program) {
  std::vector<bool> assigned(program.globals.size());
  for (const Statement& statement : program.statement_pool) {
    if (statement.destination == kNone) continue;
    const Operand& place = program.without_casts(statement.destination);
    if (place.kind == Operand::Kind::Global) assigned[place.value] = true;
  }
  return assigned;
}

std::vector<GlobalId> unknown_real_globals(const Program& program) {
  std::vector<GlobalId> unknown;
  for (GlobalId id = 0; id < program.globals.size(); ++id) {
    if (program.globals[id].initial == kNone) unknown.push_back(id);
  }
  return unknown;
}

void set_real_global(Program& program, GlobalId global, std::uint64_t bits) {
  program.globals[global].initial = static_cast<OperandId>(program.operands.size());
  program.operands.push_back({.type = program.globals[global].type, .value = static_cast<std::int64_t>(bits)});
}

bool has_live_lists(const Program& program, const Function& function) {
  return std::all_of(function.blocks.begin() + 1, function.blocks.end(),
                     [&](BlockId id) { return program.blocks[id].live.has_value(); });
}

}  // namespace kiloton::machine
