#pragma once

#include <functional>
#include <string_view>

#include "machine/builder.h"

namespace kiloton::fuzz {

using machine::BlockId;
using machine::kNone;
using machine::OperandId;
using machine::TypeId;
using Operands = std::vector<OperandId>;
using Types = std::vector<TypeId>;
using Action = std::function<void()>;

/// The builder, with structured control. An action may leave its block ended.
class Code : public machine::Builder {
 public:
  unsigned bits_of(TypeId type) const { return program().types[type].bits; }
  bool is_word(TypeId type) const { return program().types[type].kind == machine::Type::Kind::Word; }
  static bool is_real(TypeId type) { return type == machine::kReal32 || type == machine::kReal64; }
  const std::vector<machine::Field>& fields_of(TypeId pointer) const {
    return program().object_types[program().pointee(pointer)].fields;
  }

  /// Cuts `bits` down to the width of `type`.
  OperandId number(TypeId type, std::uint64_t bits);
  std::uint64_t value_of(OperandId number) const { return program().operands[number].value; }
  OperandId like(OperandId model, std::uint64_t bits) { return number(type_of(model), bits); }
  /// Applies a primitive whose name has # for the width of its first argument, as in "WordS#_lt".
  OperandId op(std::string_view pattern, const Operands& args);
  OperandId resize(OperandId word, TypeId type, bool is_signed = false);
  OperandId copy(OperandId value);
  Operands new_variables(const Types& types);
  /// Takes a value for each field.
  OperandId construct(machine::ObjectTypeId type, const Operands& values);
  /// The result of the C function `name`, or kNone.
  OperandId c_call(std::string_view name, const Operands& args, TypeId result = machine::kUnit);

  void if_then(
      OperandId condition, const Action& then, const Action& otherwise = [] {});
  /// `body` must end the loop by going to its argument.
  void loop(const std::function<void(BlockId exit)>& body);
  void leave_unless(OperandId condition, BlockId exit);
  /// Gives `body` each index below `count`, in its type.
  void count_up(OperandId count, const std::function<void(OperandId index)>& body);
  /// Runs `body` in `block`, then goes to `next`.
  void arm(BlockId block, const Action& body, BlockId next);
  /// Afterwards, forgets what `body` added to the lists below. Each arm is a scope.
  void scoped(const Action& body);

  // What is defined on every path to this point.
  Operands readable;
  std::vector<std::pair<machine::PrimitiveId, Operands>> computed;  // to be computed again
  Operands tested;                                                  // conditions, to be tested again
};

}  // namespace kiloton::fuzz
