// Ways for the runtime to end the process. Each prints one line on stderr.
#pragma once

#include <cstddef>

namespace kiloton::gc {

// For a fault of the user's or of the system: exits with 1.
[[noreturn]] void die(const char* format, ...) __attribute__((format(printf, 1, 2)));

// For when the system refuses memory.
[[noreturn]] void die_out_of_memory(size_t bytes);

// For a broken invariant: aborts.
[[noreturn]] void panic(const char* format, ...) __attribute__((format(printf, 1, 2)));

}  // namespace kiloton::gc
