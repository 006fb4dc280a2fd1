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

/// That handlers take what may be raised to them.
void check_exceptions(Cursor& at);

}  // namespace kiloton::machine::checking
