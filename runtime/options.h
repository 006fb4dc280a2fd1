// The words between @MLton and --.
#pragma once

#include <span>

#include "gc/options.h"

namespace kiloton::runtime {

using Words = std::span<const char* const>;

struct Options {
  gc::Options heap;
  const char* world = nullptr;  // load-world
  bool show_sources = false;    // no word after this one was read
  Words program_arguments;      // what is left for the program
};

// Reads the words given with -runtime, then the groups at the front of `arguments`. Dies on a bad word or value.
Options parse_options(Words built_in, Words arguments);

}  // namespace kiloton::runtime
