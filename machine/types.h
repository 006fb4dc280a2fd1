#pragma once

// The types of values and of heap objects.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "machine/error.h"

namespace kiloton::machine {

using TypeId = std::uint32_t;
using ObjectTypeId = std::uint32_t;

inline constexpr std::uint32_t kNone = UINT32_MAX;

/// Equal types have one id.
struct Type {
  enum class Kind : std::uint8_t { Bits, Word, Real, CPointer, Label, Objptr, Packed };

  Kind kind = Kind::Bits;
  std::uint32_t bits = 0;
  /// Label: its block. Objptr: the object types it may point to, ascending. Packed: types, from the low bits up.
  std::vector<std::uint32_t> parts = {};

  std::uint32_t bytes() const { return bits / 8; }
  /// Whether a variable or a field can hold it.
  bool is_storable() const { return bits == 8 || bits == 16 || bits == 32 || bits == 64; }

  friend bool operator==(const Type&, const Type&) = default;
};

inline constexpr std::string_view kPackedRule = "a packed type holds words, bits and reals, up to 64 bits in all";

/// The types that every program starts with.
enum : TypeId { kUnit, kWord8, kWord16, kWord32, kWord64, kReal32, kReal64, kCPointer };

/// How a value is stored, which is all that code generation needs of its type.
enum class Class : std::uint8_t { Word8, Word16, Word32, Word64, Objptr, Real32, Real64, CPointer };

inline constexpr std::uint32_t kClassCount = 8;

Class class_of(const Type& type);

/// For names and signatures.
constexpr char letter_of(Class storage) { return "bhwlpfdq"[static_cast<unsigned>(storage)]; }

struct Field {
  TypeId type = kUnit;
  bool is_mutable = false;
  std::uint32_t offset = 0;
};

struct ObjectType {
  enum class Kind : std::uint8_t { Normal, Sequence, Stack, Weak };

  std::string name;
  Kind kind = Kind::Normal;
  bool has_identity = false;
  std::vector<Field> fields = {};  // of the object or of each element; a weak's target, unless it is dead
  std::uint32_t bytes = 0;         // of the fields, padding included
  Position position = {};

  bool is_mutable() const;
  /// The last field that starts at or below `offset`, or null if `offset` is outside the fields.
  const Field* field_at(std::int64_t offset) const;
};

/// The object types that every program starts with.
enum : ObjectTypeId {
  kStack,
  kThread,
  kDeadWeak,
  kReal32Vector,
  kReal64Vector,
  kString,
  kWord32Vector,
  kWord16Vector,
  kWord64Vector,
  kFixedObjectTypes
};

struct FixedObjectType {
  std::string_view name;
  ObjectType::Kind kind;
  TypeId element = kUnit;
};

inline constexpr FixedObjectType kFixedObjectTypeTable[kFixedObjectTypes] = {
    {"Stack", ObjectType::Kind::Stack},
    {"Thread", ObjectType::Kind::Normal},
    {"DeadWeak", ObjectType::Kind::Weak},
    {"Real32Vector", ObjectType::Kind::Sequence, kReal32},
    {"Real64Vector", ObjectType::Kind::Sequence, kReal64},
    {"String", ObjectType::Kind::Sequence, kWord8},
    {"Word32Vector", ObjectType::Kind::Sequence, kWord32},
    {"Word16Vector", ObjectType::Kind::Sequence, kWord16},
    {"Word64Vector", ObjectType::Kind::Sequence, kWord64},
};

inline constexpr std::int64_t kHeaderOffset = -8;
inline constexpr std::int64_t kLengthOffset = -16;
inline constexpr std::int64_t kCounterOffset = -24;

constexpr std::uint64_t header_of(ObjectTypeId type) { return 2 * std::uint64_t{type} + 1; }

constexpr std::uint64_t align_up(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// The bytes that precede an object's first field.
inline std::uint32_t prefix_bytes(const ObjectType& type) {
  return type.kind == ObjectType::Kind::Sequence ? -kCounterOffset : -kHeaderOffset;
}

/// The size of a whole object. A normal one has length 1.
inline std::uint64_t object_bytes(const ObjectType& type, std::uint64_t length, std::uint64_t alignment) {
  return align_up(prefix_bytes(type) + length * type.bytes, alignment);
}

}  // namespace kiloton::machine
