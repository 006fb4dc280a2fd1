#pragma once

#include "tests/fuzz/mir/functions.h"

namespace kiloton::fuzz {

/// The function being written. Its variables are all set on entry, so any statement can be left out.
struct Body {
  Code& code;
  Dice& dice;
  World& world;
  Functions& functions;
  std::size_t index;  // among the functions
  OperandId fuel;
  bool may_call = true;

  Operands variables = {};
  Operands thrown = {};  // what `handler` reads
  BlockId handler = kNone;
  BlockId loop_exit = kNone;
  unsigned loop_depth = 0;
  unsigned size = 0;  // about how many statements the current one may hold

  /// A variable, or now and then a global.
  OperandId place(TypeId type);
  OperandId value(TypeId type);
  Operands values(const Types& types);
  /// A copy of a value, which no statement will change.
  OperandId fixed(TypeId type) { return code.copy(value(type)); }
  /// One of `types`, most often that of some variable.
  TypeId favourite(const Types& types);
  /// A word from 0 to `mask`.
  OperandId small(TypeId type, unsigned mask);
  void assign(OperandId value) { code.move(place(code.type_of(value)), value); }

  /// Writes statements that may also read `offered`.
  void statements(unsigned total_size, const Operands& offered = {});
  void nested(const Operands& offered = {}) { statements(size / 2, offered); }
  void loop_body(BlockId exit, const Operands& offered);
  void raise();
  void raise_if(OperandId condition) {
    code.if_then(condition, [&] { raise(); });
  }
};

struct StatementKind {
  unsigned weight;
  void (*write)(Body&);
};

using StatementKinds = std::vector<StatementKind>;

StatementKinds arithmetic_statements();
StatementKinds control_statements();
StatementKinds heap_statements();
StatementKinds call_statements();

OperandId condition(Body& body);
/// Applies "add", "sub" or "mul" as Standard ML does, and raises if it overflows.
OperandId checked(Body& body, std::string_view operation, OperandId a, OperandId b);
/// Writes `inside` so that what it raises goes to `handle`, which finds the values in its argument.
void with_handler(Body& body, const Action& inside, const std::function<void(const Operands&)>& handle);
OperandId new_tree(Body& body);
/// Writes statements for each kind of tree.
void match(Body& body, OperandId tree);
/// Calls a function with the given fuel, and gives the variables that took its results.
Operands call(Body& body, std::size_t index, OperandId fuel);

}  // namespace kiloton::fuzz
