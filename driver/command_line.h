#pragma once

#include <string>

#include "driver/options.h"

namespace kiloton::driver {

struct CommandLine {
  enum class Request : std::uint8_t { Build, Help, Version };

  Request request = Request::Build;
  Options options;
};

/// Takes the arguments without the program's name. Throws Error for a bad one; flags that it does not know are left
/// for MLton to judge.
CommandLine parse_command_line(const Words& arguments);

std::string help_text();

}  // namespace kiloton::driver
