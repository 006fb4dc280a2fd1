#pragma once

#include <cstdint>
#include <vector>

#include "machine/check/cursor.h"

namespace kiloton::machine::checking {

/// Checks what does not depend on where an operand is used, once for each.
class OperandChecker {
 public:
  explicit OperandChecker(Cursor& at) : at_(at), program_(at.program), checked_(program_.operands.size()) {}

  void check(OperandId id) {
    if (checked_[id] == 0) check_new(id, 0);
  }
  /// For an operand that has passed check().
  void check_destination(OperandId id) const;
  /// The first values of an object of `length` elements. Returns how many are of pointer fields.
  std::uint64_t check_inits(ObjectTypeId object, std::uint64_t length, Range<Init> inits);
  void check_symbol(SymbolId symbol) const;

 private:
  void check_new(OperandId id, std::uint32_t depth);
  void check_slot(const Operand& slot) const;
  void check_offset(const Operand& place) const;
  void check_element(const Operand& place) const;
  const ObjectType& pointee(const Operand& place, ObjectType::Kind kind) const;
  void check_field(const ObjectType& object, std::int64_t offset, TypeId type) const;

  Cursor& at_;
  const Program& program_;
  std::vector<std::uint8_t> checked_;  // 0 if not yet, or else how deep its parts go
};

}  // namespace kiloton::machine::checking
