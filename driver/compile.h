#pragma once

// Kiloton as a library. Both functions throw machine::Error for a fault in the program, FrontEndFailure if MLton
// rejects it, and another std::exception for any other cause. An output is written whole or not at all.

#include "driver/error.h"
#include "driver/options.h"
#include "machine/program.h"

namespace kiloton::driver {

/// Does what the `kiloton` command does.
void compile(const Options& options);

/// Checks and compiles a program that is already in memory. `options.output` names the result.
void compile(machine::Program program, const Options& options);

}  // namespace kiloton::driver
