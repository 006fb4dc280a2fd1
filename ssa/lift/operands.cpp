// The fields of MLton's state that Kiloton does not have, and labels, read as zero, and stores to them are dropped. The
// checker has made sure that they appear only in handler links and card marks, which so turn into dead code.

#include "ssa/lift/operands.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <optional>

namespace kiloton::ssa::lifting {
namespace {

using machine::ObjectType;
using machine::StateField;
using Kind = machine::Operand::Kind;

std::optional<std::int64_t> offset_in_state(StateField field) {
  switch (field) {
    case StateField::Limit:
      return offsetof(KtState, limit);
    case StateField::LimitPlusSlop:
      return offsetof(KtState, limit_plus_slop);
    case StateField::AtomicState:
      return offsetof(KtState, atomic_state);
    case StateField::SignalIsPending:
      return offsetof(KtState, signal_is_pending);
    case StateField::SourceSeq:
      return offsetof(KtState, current_source_seq);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::uint64_t Operands::key_of(const machine::Operand& variable) const {
  machine::Class storage = machine::class_of(program_.types[variable.type]);
  const bool is_slot = variable.kind == Kind::Slot;
  // A slot that was written as a word may be read as a pointer, and the other way round.
  if (is_slot && lift_class(storage) >= Type::I64 && !is_real(lift_class(storage))) storage = machine::Class::Word64;
  return (2 * variable.value + (is_slot ? 1 : 0)) * machine::kClassCount + static_cast<unsigned>(storage);
}

std::uint32_t Operands::region_of(const machine::Operand& place) const {
  const machine::Type& base = program_.type_of(place.base);
  if (base.kind != machine::Type::Kind::Objptr) return kUnknownRegion;
  if (place.kind == Kind::Offset && place.value == machine::kHeaderOffset) {
    const bool is_fixed = std::all_of(base.parts.begin(), base.parts.end(), [&](machine::ObjectTypeId id) {
      return program_.object_types[id].kind == ObjectType::Kind::Normal;
    });
    return is_fixed ? kImmutableRegion : kUnknownRegion;
  }
  if (place.value < 0) return kImmutableRegion;
  const ObjectType& type = program_.object_types[base.parts[0]];
  const std::uint32_t first = context_.first_regions[base.parts[0]];
  if (place.kind == Kind::Element) return type.is_mutable() ? first : kVectorRegion;
  const machine::Field* field = type.field_at(place.value);
  return field->is_mutable ? first + static_cast<std::uint32_t>(field - type.fields.data()) : kImmutableRegion;
}

Inst Operands::locate_memory(const machine::Operand& place) {
  Inst access{.aux = region_of(place), .imm = place.value, .args = {read(place.base)}};
  if (place.kind == Kind::Element) {
    const bool is_hardware_scale = place.scale <= 8 && std::has_single_bit(place.scale);
    const Value index = read(place.index);
    access.scale = is_hardware_scale ? place.scale : 1;
    access.args.push_back(is_hardware_scale ? index : out_.emit(Op::Mul, Type::I64, {index, out_.word(place.scale)}));
  }
  return access;
}

Value Operands::read(machine::OperandId id) {
  const machine::Operand& operand = program_.operands[id];
  const Type type = type_of(id);
  Function& function = out_.function;
  switch (operand.kind) {
    case Kind::Temporary:
    case Kind::Slot:
      return variables_.read(out_.block, key_of(operand), type);
    case Kind::Global:
      if (context_.globals[operand.value].symbol == kNone) return read(program_.globals[operand.value].initial);
      return load(locate_global(operand.value), type);
    case Kind::Constant:
      return function.constant(type, operand.value);
    case Kind::Static:
      return function.address(context_.statics[operand.value].symbol, context_.statics[operand.value].offset);
    case Kind::Symbol:
      return function.address(context_.symbols[operand.value]);
    case Kind::GcState:
      return function.address(context_.state);
    case Kind::State: {
      const auto field = static_cast<StateField>(operand.value);
      return offset_in_state(field) ? load(locate_state(field), type) : out_.word(0);
    }
    case Kind::Cast:
      return reinterpret(read(operand.base), type);
    case Kind::Offset:
    case Kind::Element:
      return load(locate_memory(operand), type);
    case Kind::Label:
      break;
  }
  return out_.word(0);
}

Inst Operands::locate_global(machine::GlobalId global) {
  const Place place = context_.globals[global];
  return {.aux = context_.first_global_region + global, .args = {out_.function.address(place.symbol, place.offset)}};
}

Inst Operands::locate_state(StateField field) {
  return {
      .aux = kStateRegion, .imm = offset_in_state(field).value_or(0), .args = {out_.function.address(context_.state)}};
}

Value Operands::load(Inst access, Type type) {
  access.op = Op::Load;
  access.type = type;
  return out_.function.append(out_.block, std::move(access));
}

void Operands::store(Inst access, Value value) {
  access.op = Op::Store;
  access.args.push_back(value);
  out_.function.append(out_.block, std::move(access));
}

Value Operands::reinterpret(Value value, Type type) {
  if (is_real(out_.type_of(value)) == is_real(type)) return value;
  return out_.emit(Op::Bitcast, type == Type::Ptr ? Type::I64 : type, {value});
}

Values Operands::read(machine::Range<machine::OperandId> ids) {
  Values values;
  for (const machine::OperandId id : program_[ids]) values.push_back(read(id));
  return values;
}

Value Operands::header(machine::OperandId object) {
  return load(locate_memory({.kind = Kind::Offset, .value = machine::kHeaderOffset, .base = object}), Type::I64);
}

void Operands::write(StateField field, Value value) {
  if (offset_in_state(field)) store(locate_state(field), value);
}

void Operands::write(machine::OperandId id, Value value) {
  const machine::Operand& place = program_.without_casts(id);
  value = reinterpret(value, lift_type(program_.types[place.type]));
  if (place.is_variable()) return variables_.write(out_.block, key_of(place), value);
  if (place.kind == Kind::Global) return store(locate_global(place.value), value);
  if (place.kind == Kind::State) return write(static_cast<StateField>(place.value), value);
  if (!program_.operands[place.base].is(StateField::CardMap)) store(locate_memory(place), value);
}

}  // namespace kiloton::ssa::lifting
