#include "machine/types.h"

#include <algorithm>

namespace kiloton::machine {

Class class_of(const Type& type) {
  if (type.kind == Type::Kind::Objptr) return Class::Objptr;
  if (type.kind == Type::Kind::CPointer || type.kind == Type::Kind::Label) return Class::CPointer;
  if (type.kind == Type::Kind::Real) return type.bits == 32 ? Class::Real32 : Class::Real64;
  if (type.bits <= 16) return type.bits == 16 ? Class::Word16 : Class::Word8;
  return type.bits == 32 ? Class::Word32 : Class::Word64;
}

bool ObjectType::is_mutable() const {
  return std::any_of(fields.begin(), fields.end(), [](Field field) { return field.is_mutable; });
}

const Field* ObjectType::field_at(std::int64_t offset) const {
  const auto after = std::partition_point(fields.begin(), fields.end(), [&](Field f) { return f.offset <= offset; });
  return after == fields.begin() || offset >= bytes ? nullptr : &after[-1];
}

}  // namespace kiloton::machine
