#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "machine/program.h"

namespace kiloton::fuzz {

/// Runs a program without threads or bookkeeping, and gives what it prints, or nothing if it takes over `step_limit`
/// steps. It knows a few C functions, and never frees an object. Throws if the program does something undefined.
std::optional<std::string> interpret(const machine::Program& program, std::size_t step_limit);

}  // namespace kiloton::fuzz
