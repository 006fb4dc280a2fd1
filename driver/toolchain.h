#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/build.h"

namespace kiloton::driver {

/// A file for the C compiler, the assembler or the linker.
struct Unit {
  std::string file;
  bool generated = false;
};

/// The runtime's archive for the target. Throws Error if it is not there.
std::string runtime_archive(const Options& options);

/// Compiles or assembles the units side by side, and returns an object file for each.
Words make_objects(const Build& build, const std::vector<Unit>& units);

/// Links objects and the runtime in the chosen format, and returns the result, which lies in the private directory.
std::string link(const Build& build, const Words& objects);

}  // namespace kiloton::driver
