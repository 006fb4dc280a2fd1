#pragma once

#include <map>

#include "tests/fuzz/mir/code.h"
#include "tests/fuzz/mir/dice.h"

namespace kiloton::fuzz {

inline const Types kWords = {machine::kWord8, machine::kWord16, machine::kWord32, machine::kWord64};
inline const Types kReals = {machine::kReal32, machine::kReal64};

/// The types of one case, a global of each, and a hash of all the values that the case has looked at.
///
/// A list is 1 or a cons of a Word64 and a list. A tree is 1, 2, a leaf of a Word64, or a node of a Word64 and two
/// trees. Records and arrays have random fields, which point only to earlier types, so no structure has a cycle.
class World {
 public:
  World(Code& code, Dice& dice);

  /// For a word or a real, most often small or at an edge.
  OperandId constant(TypeId type);
  OperandId global(TypeId type) const { return globals_.at(type); }
  /// Mixes a value, and much of what it points to, into the hash.
  void observe(OperandId value);
  /// The bits of a word or a real as a Word64, with one pattern for every NaN.
  OperandId bits_of(OperandId value);
  OperandId is_object(OperandId list_or_tree);

  machine::ObjectTypeId cons = kNone;
  machine::ObjectTypeId leaf = kNone;
  machine::ObjectTypeId node = kNone;
  TypeId list = kNone;
  TypeId tree = kNone;
  Types records;
  Types arrays;
  Types scalars;
  Types pointers;
  Types raised;
  OperandId hash = kNone;

 private:
  void add_pointer_type(TypeId type, OperandId example);
  TypeId add_random_type(machine::ObjectType::Kind kind, unsigned field_count);
  OperandId add_static(machine::ObjectTypeId type, unsigned length);
  void define_observer(TypeId type);
  void observe_contents(OperandId object);

  Code& code_;
  Dice& dice_;
  std::map<TypeId, OperandId> examples_;
  std::map<TypeId, OperandId> globals_;
  std::map<TypeId, BlockId> observers_;
};

}  // namespace kiloton::fuzz
