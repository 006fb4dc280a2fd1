#pragma once

#include <vector>

#include "native/target.h"

namespace kiloton::native {

struct Move {
  Operand to;
  Operand from;
};

/// Numbers registers, slots and saved words apart. kNone for any other operand.
std::uint32_t location_of(const Operand& operand);

/// Appends instructions that act as if all the moves happened at once.
void sequence_moves(const Target& target, std::vector<Move> moves, std::vector<Instr>& out);

}  // namespace kiloton::native
