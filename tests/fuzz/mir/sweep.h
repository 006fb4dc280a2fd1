#pragma once

#include "tests/fuzz/mir/world.h"

namespace kiloton::fuzz {

/// Writes a loop that feeds hundreds of inputs to a small nest of tests and arithmetic on one type. A wrong algebraic
/// rule or range fact often shows for just one input, which ordinary statements would seldom meet.
void sweep(Code& code, Dice& dice, World& world, OperandId opaque_zero);

}  // namespace kiloton::fuzz
