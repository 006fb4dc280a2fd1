#pragma once

#include "ssa/lift/variables.h"
#include "ssa/lift/writer.h"

namespace kiloton::ssa::lifting {

/// Reads and writes the operands of Machine IR, at the writer's place.
class Operands {
 public:
  Operands(const Context& context, Writer& out)
      : context_(context), program_(context.program), out_(out), variables_(out.function) {}

  Value read(machine::OperandId id);
  Values read(machine::Range<machine::OperandId> ids);
  void write(machine::OperandId id, Value value);
  void write(machine::StateField field, Value value);
  /// The header of the object that an operand points to.
  Value header(machine::OperandId object);
  Type type_of(machine::OperandId id) const { return lift_type(program_.type_of(id)); }

  void finish(std::size_t shelf_reach) { variables_.finish(shelf_reach); }

 private:
  std::uint64_t key_of(const machine::Operand& variable) const;
  std::uint32_t region_of(const machine::Operand& place) const;
  // These give a load or store with only its address filled in.
  Inst locate_memory(const machine::Operand& place);
  Inst locate_global(machine::GlobalId global);
  Inst locate_state(machine::StateField field);
  Value load(Inst access, Type type);
  void store(Inst access, Value value);
  Value reinterpret(Value value, Type type);

  const Context& context_;
  const machine::Program& program_;
  Writer& out_;
  Variables variables_;
};

}  // namespace kiloton::ssa::lifting
