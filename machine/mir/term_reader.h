#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "machine/builder.h"
#include "machine/mir/lexer.h"
#include "machine/tables.h"

namespace kiloton::machine::mir {

/// The names of one kind of thing.
class Scope {
 public:
  explicit Scope(std::string_view what) : what_(what) {}

  /// Reads a name, which must be new, and returns it. The caller must then add() it.
  std::string read_new(Lexer& in) const;
  void add(const std::string& name, std::uint32_t id) { ids_.emplace(name, id); }
  bool has(const std::string& name) const { return ids_.contains(name); }
  /// Reads a name, which must have been added. One that belongs to `rival` instead is refused with `advice`.
  std::uint32_t read(Lexer& in, const Scope* rival = nullptr, std::string_view advice = {}) const;

 private:
  std::string_view what_;
  TextMap ids_;
};

/// What follows the name of an object type in `new` and `static`.
struct Contents {
  ObjectTypeId type = kNone;
  OperandId length = kNone;
  std::vector<Init> inits = {};
};

/// The place of a result. A variable whose type is not given takes that of the result.
struct Destination {
  Operand variable = {};
  OperandId place = kNone;  // if it is not a variable
  Position position = {};
};

/// Reads types and operands.
class TermReader {
 public:
  TermReader(Lexer& in, Builder& builder) : in_(in), builder_(builder), program_(builder.program()) {}

  Scope types{"type"};
  Scope data{"global or static object"};  // their operands
  Scope globals{"global"};                // known before they are added to `data`
  Scope imports{"imported function"};
  Scope functions{"function"};
  TextMap field_numbers;  // by field_key

  static std::string field_key(ObjectTypeId object, std::string_view name) {
    return std::to_string(object) + '.' + std::string(name);
  }

  /// Forgets labels and variables, and then knows `params`.
  void begin_function(std::span<const OperandId> params);
  /// A block is made when it is first named.
  BlockId label();
  TypeId type();
  ObjectTypeId object_type();
  /// A bare number takes its type from `wanted`.
  OperandId operand(TypeId wanted = kNone) { return operand(wanted, 0); }
  /// An operand that a statement or transfer takes. Messages about it will point to it.
  OperandId argument(TypeId wanted = kNone);
  /// `wanted` has the types of as many arguments as are known.
  Builder::Operands arguments(std::span<const TypeId> wanted);
  Builder::Operands parameters() { return variables(true); }
  Builder::Operands live_list() { return variables(false); }
  /// Refuses one more of `items`, which have the limit of arguments, if `count` has reached it.
  void require_room(std::size_t count, std::string_view items) const;
  Contents contents();
  Destination destination();
  TypeId type_of(const Destination& destination) const;
  OperandId assign(const Destination& destination, TypeId result);

 private:
  TypeId simple_type();
  TypeId sized_type(std::string_view prefix, Type::Kind kind);
  bool at_variable() const { return in_.at("$") || in_.at_name(); }
  Operand variable();
  Builder::Operands variables(bool are_parameters);
  OperandId operand(TypeId wanted, std::uint32_t depth);
  OperandId primary(TypeId wanted, std::uint32_t depth);
  OperandId number(TypeId wanted);
  OperandId memory(std::uint32_t depth);
  OperandId selection(OperandId base);
  OperandId subscript(OperandId base, std::uint32_t depth);
  std::uint32_t field_number(OperandId base);
  struct Values {
    Builder::Operands operands;
    std::vector<Position> positions;
  };
  void add_value(TypeId wanted, Values& all);
  void values(const ObjectType& object, Values& all);
  OperandId value(TypeId wanted) { return in_.accept("_") ? kNone : operand(wanted); }

  Lexer& in_;
  Builder& builder_;
  const Program& program_;
  TextMap labels_;
  boost::unordered_flat_map<std::int64_t, TypeId> variable_types_;  // the latest written for each variable
};

}  // namespace kiloton::machine::mir
