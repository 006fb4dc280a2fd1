#pragma once

#include "machine/program.h"

namespace kiloton::machine {

/// Type-checks a program and whatever bookkeeping it has. Throws Error at the first fault.
void check(const Program& program);

}  // namespace kiloton::machine
