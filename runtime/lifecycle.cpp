// How a program starts and ends, as an executable or as a library.
#include "runtime/lifecycle.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "abi/program.h"
#include "gc/fatal.h"
#include "runtime/basis/environment.h"
#include "runtime/control.h"
#include "runtime/crash.h"
#include "runtime/options.h"
#include "runtime/profile.h"
#include "runtime/sequence.h"
#include "runtime/sources.h"

namespace kiloton::runtime {
namespace {

// A library's mutable static objects as they were before it was opened. Once it has run, they point into its heap.
class InitialStatics {
 public:
  void save() {
    for (int kind = KT_STATICS_MUTABLE; kind < KT_STATICS_COUNT; ++kind) {
      const auto [begin, end] = kt_program.statics[kind];
      copies_[kind] = static_cast<char*>(std::malloc(end - begin + 1));
      if (copies_[kind] == nullptr) gc::die("Out of memory.  Unable to open a Standard ML library.");
      std::copy(begin, end, copies_[kind]);
    }
  }

  void restore() {
    for (int kind = KT_STATICS_MUTABLE; kind < KT_STATICS_COUNT; ++kind) {
      const auto [begin, end] = kt_program.statics[kind];
      std::copy_n(copies_[kind], end - begin, begin);
      std::free(copies_[kind]);
    }
  }

 private:
  std::array<char*, KT_STATICS_COUNT> copies_ = {};
};
InitialStatics initial_statics;

Words built_in_words() {
  const char* const* words = kt_program.runtime_words;
  size_t count = 0;
  while (words != nullptr && words[count] != nullptr) ++count;
  return {words, count};
}

void start(int argc, char** argv) {
  // A library may be opened with no arguments at all.
  const Words arguments = argc > 0 ? Words(argv + 1, argc - 1) : Words();
  const Options options = parse_options(built_in_words(), arguments);
  if (options.show_sources) {
    show_sources(stdout);
    std::exit(0);
  }
  CommandLine_commandName = argc > 0 ? argv[0] : "";
  CommandLine_argc = static_cast<int>(options.program_arguments.size());
  CommandLine_argv = options.program_arguments.data();
  Posix_ProcEnv_environ = environ;

  watch_for_crashes();
  initialize_heap(options.heap);
  adopt_crash_handlers();
  if (options.world != nullptr) {
    load_world(options.world);
  } else {
    prepare_main_thread();
  }
  start_profiling(/*resumes_world=*/options.world != nullptr);
  kt_program.run();
}

}  // namespace

extern "C" {

int MLton_main(int argc, char** argv) {
  start(argc, argv);
  gc::die("The program returned to C with no call from C to return from.");
}

void kt_open_library(int argc, char** argv) {
  if (heap_is_open()) gc::die("A Standard ML library was opened twice.");
  initial_statics.save();
  start(argc, argv);
}

void kt_close_library() {
  if (!heap_is_open()) gc::die("A Standard ML library was closed while it was not open.");
  kt_program.run();
  report_heap_statistics();
  release_heap();
  stop_watching_for_crashes();
  initial_statics.restore();
}

[[noreturn]] void MLton_halt(KtState* /*state*/, int status) {
  report_heap_statistics();
  std::exit(status);
}

[[noreturn]] void MLton_bug(const char* message) {
  std::fprintf(stderr, "MLton bug: %.*s\n", static_cast<int>(sequence_length(message)), message);
  std::exit(2);
}

[[noreturn]] void MLton_heapCheckTooLarge() {
  gc::die("Out of memory.  Unable to check heap for more than %zu bytes.", SIZE_MAX);
}

}  // extern "C"
}  // namespace kiloton::runtime
