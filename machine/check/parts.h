#pragma once

// The parts of the checker, in the order in which they run.

#include "machine/check/definitions.h"
#include "machine/check/operands.h"

namespace kiloton::machine::checking {

/// Source maps, frames, object types, static objects, globals and the main function.
void check_tables(Cursor& at, OperandChecker& operands);

/// What is needed to check the statements and transfers of a block.
struct CodeChecker {
  Cursor& at;
  OperandChecker& operands;
  Definitions definitions{at};
  std::vector<bool> checked_c_functions = std::vector<bool>(at.program.c_functions.size());

  /// Checks an operand whose value is needed, and returns its type. Unless `in_idiom`, it may not mention the state
  /// that only MLton's checks, card marks and handler links use.
  TypeId read(OperandId id, bool in_idiom = false);
};

void check_statement(CodeChecker& code, const Statement& statement);
void check_transfer(CodeChecker& code, const Block& block);
void check_c_function(const CodeChecker& code, const CFunction& function);
/// That the block's switch, which has no default, misses no value that is known to be possible.
void check_coverage(const Cursor& at, const Block& block);
/// The last statement of the block to assign to `variable`, if that applies a primitive, and else null.
const Statement* primitive_that_sets(const Program& program, const Block& block, OperandId variable);

/// That handlers take what may be raised to them.
void check_exceptions(Cursor& at);

/// That each return and raise lists all the places where it may arrive.
void check_arrivals(Cursor& at);

/// That heap checks, where a function has them, cover what it allocates.
void check_heap_room(Cursor& at);

}  // namespace kiloton::machine::checking
