#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/build.h"
#include "machine/program.h"

namespace kiloton::driver {

/// Lifts, optimises and emits a checked program, as assembly or C. `program_hash` stands for its content.
std::vector<std::string> generate_code(const Build& build, machine::Program program, std::uint64_t program_hash);

}  // namespace kiloton::driver
