#pragma once

#include <vector>

#include "machine/tables.h"

namespace kiloton::machine {

/// Replaces each allocation at the frontier, and the stores that initialise the object, by one New statement.
/// Throws Error if its header or size does not fit its type.
void fold_allocations(Tables& tables, std::vector<Statement>& statements);

/// Turns the stores into the handler's frame that precede a Raise into moves to temporaries, and returns those.
std::vector<OperandId> fold_raised_values(Tables& tables, std::vector<Statement>& statements);

}  // namespace kiloton::machine
