#include "machine/check/operands.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "machine/limits.h"

namespace kiloton::machine::checking {
namespace {

using Kind = Operand::Kind;

/// A part of a packed type: its width, and its type or kNone for raw bits.
using Piece = std::pair<std::uint32_t, TypeId>;

/// The parts of a type between two bit positions. Only raw bits can be cut; a cut through another part drops it.
std::vector<Piece> slice(const Program& program, TypeId id, std::uint32_t from, std::uint32_t to) {
  const Type& whole = program.types[id];
  std::vector<Piece> pieces;
  std::uint32_t start = 0;
  for (const TypeId part : whole.kind == Type::Kind::Packed ? whole.parts : std::vector{id}) {
    const std::uint32_t end = start + program.types[part].bits;
    if (program.types[part].kind == Type::Kind::Bits) {
      if (start < to && from < end) pieces.emplace_back(std::min(end, to) - std::max(start, from), kNone);
    } else if (from <= start && end <= to) {
      pieces.emplace_back(end - start, part);
    }
    start = end;
  }
  return pieces;
}

bool is_hardware_scale(std::uint32_t scale) { return scale <= 8 && std::has_single_bit(scale); }

}  // namespace

void OperandChecker::check_symbol(SymbolId symbol) const {
  constexpr std::string_view kFirst = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  const std::string& name = program_.symbols[symbol].name;
  if (name.empty() || kFirst.find(name[0]) == std::string_view::npos ||
      name.find_first_not_of(std::string(kFirst) + "0123456789.$") != std::string::npos) {
    at_.fail("`{}` cannot be the name of a C symbol", name);
  }
  if (name.starts_with("kt_")) at_.fail("`{}` cannot be imported: names that start with kt_ are Kiloton's own", name);
}

void OperandChecker::check_new(OperandId id, std::uint32_t depth) {
  const Operand& operand = program_.operands[id];
  std::uint8_t height = 0;
  for (const OperandId part : {operand.base, operand.index}) {
    if (part == kNone) continue;
    if (depth + checked_[part] > kMaxNesting) at_.fail("an operand is nested more than {} deep", kMaxNesting);
    if (checked_[part] == 0) check_new(part, depth + 1);
    height = std::max(height, checked_[part]);
  }
  if (!program_.types[operand.type].is_storable()) at_.mismatch(operand.type, "8, 16, 32 or 64 bits", "a value");
  switch (operand.kind) {
    case Kind::Slot:
      check_slot(operand);
      break;
    case Kind::Global:
      if (const Global& global = program_.globals[operand.value]; global.type != operand.type) {
        at_.mismatch(operand.type, at_.type(global.type), "global " + global.name);
      }
      break;
    case Kind::Static:
      if (const StaticObject& object = program_.statics[operand.value]; program_.pointee(operand.type) != object.type) {
        at_.mismatch(operand.type, program_.object_types[object.type].name, "static object " + object.name);
      }
      break;
    case Kind::Symbol:
      check_symbol(static_cast<SymbolId>(operand.value));
      break;
    case Kind::Cast:
      if (program_.type_of(operand.base).bits != program_.types[operand.type].bits) {
        at_.fail("a cast cannot change the width, as from {} to {}", at_.type(program_.operands[operand.base].type),
                 at_.type(operand.type));
      }
      break;
    case Kind::Offset:
      check_offset(operand);
      break;
    case Kind::Element:
      check_element(operand);
      break;
    default:
      break;
  }
  checked_[id] = height + 1;
}

void OperandChecker::check_slot(const Operand& slot) const {
  const Type& type = program_.types[slot.type];
  const std::int64_t end = slot.value + type.bytes();
  const std::uint32_t limit = std::min(program_.max_frame_size, kMaxSlotOffset);
  if (slot.value < 0 || end > limit)
    at_.fail("the slot at {} ends past the largest frame, of {} bytes", slot.value, limit);
  if (type.kind != Type::Kind::Label) return;
  const Block& target = program_.blocks[type.parts[0]];
  if (target.frame != kNone && program_.frames[target.frame].size != end) {
    at_.fail("expected the slot of label {} to end its frame, at {}, found {}", target.name,
             program_.frames[target.frame].size, end);
  }
}

const ObjectType& OperandChecker::pointee(const Operand& place, ObjectType::Kind kind) const {
  const TypeId base = program_.operands[place.base].type;
  const ObjectTypeId id = program_.pointee(base);
  if (id == kNone || id == kThread || program_.object_types[id].kind != kind) {
    at_.mismatch(
        base,
        kind == ObjectType::Kind::Normal ? "a pointer to one type of object" : "a pointer to one type of sequence",
        at_.operand(place.base));
  }
  return program_.object_types[id];
}

void OperandChecker::check_field(const ObjectType& object, std::int64_t offset, TypeId type) const {
  const Field* field = object.field_at(offset);
  if (field == nullptr) at_.fail("{} has no field at offset {}", object.name, offset);
  if (field->offset == offset && field->type == type) return;
  const std::uint32_t bits = program_.types[type].bits;
  const auto from = static_cast<std::uint32_t>(8 * (offset - field->offset));
  if (!program_.types[type].is_storable() || from % std::min(bits, 8 * program_.alignment) != 0 ||
      slice(program_, field->type, from, from + bits) != slice(program_, type, 0, bits)) {
    at_.mismatch(type, at_.type(field->type), fmt::format("the field of {} at offset {}", object.name, field->offset));
  }
}

void OperandChecker::check_offset(const Operand& place) const {
  const TypeId base = program_.operands[place.base].type;
  if (base == kCPointer) return;
  if (!program_.is_objptr(base)) at_.mismatch(base, "a pointer", at_.operand(place.base));
  if (place.value == kLengthOffset || place.value == kCounterOffset) {
    pointee(place, ObjectType::Kind::Sequence);
  } else if (place.value != kHeaderOffset) {
    return check_field(pointee(place, ObjectType::Kind::Normal), place.value, place.type);
  }
  if (place.type != kWord64) at_.mismatch(place.type, at_.type(kWord64), "a header or a length");
}

void OperandChecker::check_element(const Operand& place) const {
  const TypeId index = program_.operands[place.index].type;
  if (index != kWord64) at_.mismatch(index, at_.type(kWord64), "an index");
  const auto require_scale = [&](std::uint32_t scale) {
    if (place.scale != scale) at_.fail("expected a scale of {}, found {}", scale, place.scale);
  };
  const Type& type = program_.types[place.type];
  if (program_.operands[place.base].type != kCPointer) {
    const ObjectType& sequence = pointee(place, ObjectType::Kind::Sequence);
    // Words of any width may be packed into bytes.
    if (sequence.bytes != 1 || sequence.fields[0].type != kWord8 || type.kind != Type::Kind::Word) {
      if (is_hardware_scale(sequence.bytes) || place.scale != 1) require_scale(sequence.bytes);
      return check_field(sequence, place.value, place.type);
    }
  }
  require_scale(type.bytes());
  if (place.value != 0) at_.fail("expected no offset after the index, found {}", place.value);
}

void OperandChecker::check_destination(OperandId id) const {
  const Operand& place = program_.without_casts(id);
  if (place.is_variable() || place.kind == Kind::Global || place.kind == Kind::State) return;
  if (!place.is_memory()) at_.fail("{} cannot be assigned to", at_.operand(id));
  if (program_.operands[place.base].type == kCPointer) return;
  if (place.kind == Kind::Offset && place.value < 0) {
    if (place.value != kHeaderOffset) at_.fail("the length of a sequence cannot be changed");
    pointee(place, ObjectType::Kind::Sequence);
    const ObjectType& sequence = program_.object_types[program_.pointee(program_.operands[place.base].type)];
    if (!sequence.has_identity && !sequence.is_mutable()) at_.fail("the header of {} cannot be changed", sequence.name);
    return;
  }
  const ObjectType& object = program_.object_types[program_.pointee(program_.operands[place.base].type)];
  if (place.kind == Kind::Element ? !object.is_mutable() : !object.field_at(place.value)->is_mutable) {
    at_.fail("the field of {} at offset {} is not mutable", object.name, place.value);
  }
}

std::uint64_t OperandChecker::check_inits(ObjectTypeId object, std::uint64_t length, Range<Init> inits) {
  const ObjectType& type = program_.object_types[object];
  if (object == kThread || type.kind > ObjectType::Kind::Sequence)
    at_.fail("only the runtime can make a {}", type.name);
  if (length > kMaxStaticBytes || length * type.bytes > kMaxStaticBytes) {
    at_.fail("the object takes more than {} bytes", kMaxStaticBytes);
  }
  std::uint64_t pointers = 0;
  std::uint64_t end = 0;
  for (const Init& init : program_[inits]) {
    if (init.offset < end) at_.fail("the value at offset {} overlaps or precedes the one before it", init.offset);
    if (init.offset >= length * type.bytes) at_.fail("{} has no field at offset {}", type.name, init.offset);
    check_field(type, init.offset % type.bytes, init.type);
    at_.within(init.position, [&] {
      check(init.value);
      if (const TypeId found = program_.operands[init.value].type; !at_.is_subtype(found, init.type))
        at_.mismatch(found, at_.type(init.type), fmt::format("the field of {} at offset {}", type.name, init.offset));
    });
    end = init.offset + program_.types[init.type].bytes();
    pointers += program_.is_objptr(init.type) ? 1 : 0;
  }
  return pointers;
}

}  // namespace kiloton::machine::checking
