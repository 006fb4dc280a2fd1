#pragma once

#include <string>
#include <vector>

namespace kiloton::driver {

struct Command {
  std::vector<std::string> words;  // never seen by a shell
  std::string directory = {};      // empty means this process's own, as for the next
  std::string output_file = {};
};

/// Runs a command and returns its exit status. Throws Error if it cannot start, or if a signal ends it.
int run(const Command& command);

/// The first executable of that name on PATH, or the empty string.
std::string find_on_path(const std::string& name);

}  // namespace kiloton::driver
