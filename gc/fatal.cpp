#include "gc/fatal.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace kiloton::gc {
namespace {

void print_line(const char* format, va_list arguments) {
  std::vfprintf(stderr, format, arguments);
  std::fputc('\n', stderr);
}

}  // namespace

void die(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
  std::exit(1);
}

void die_out_of_memory(size_t bytes) { die("Out of memory.  Unable to allocate %zu bytes.", bytes); }

void panic(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
  std::abort();
}

}  // namespace kiloton::gc
