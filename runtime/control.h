// What start-up, signals and profiling ask of the threads and the heap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/frames.h"
#include "gc/options.h"

namespace kiloton::runtime {

// Reserves the heap and the ML stack, and installs an alternate signal stack if this thread has none.
void initialize_heap(const gc::Options& options);

// Each leaves a frame at kt_state.stack_top, so that kt_program.run() starts or resumes the program.
// After Thread_returnToC, kt_program.run() resumes it again with no more ado.
void prepare_main_thread();
void load_world(const char* path);  // dies if the file is no whole world of this executable

// Prints the summary, if one was asked for. For MLton_halt, which need release nothing.
void report_heap_statistics();

// Gives back all that initialize_heap took, after which it may be called again.
void release_heap();

inline bool heap_is_open() { return kt_state.frontier != nullptr; }

// Makes the program enter its handler thread as soon as it may. Safe in a signal handler.
// The caller keeps the set of pending signals.
void signal_arrived();

// The pseudo-signal that follows each collection.
void handle_gc_signal();
bool gc_signal_is_pending();
void reset_gc_signal();

// Safe in a signal handler.
bool is_collecting();

// Calls `visit` for each frame of the current thread, newest first, until it returns false.
// Only during a call for which kt_state.stack_top is published.
using FrameVisitor = bool (*)(const KtFrameLayout& frame, void* context);
void walk_frames(FrameVisitor visit, void* context);

// For the profiler. Any may be null.
struct ProfilingHooks {
  void (*allocated)(size_t bytes) = nullptr;  // the runtime made an object for the program
  void (*leaving_thread)() = nullptr;         // walk_frames still sees the old thread
  void (*entered_thread)() = nullptr;         // walk_frames sees the new one
};
void set_profiling_hooks(const ProfilingHooks& hooks);

// Processor time spent collecting, for MLton.Rusage. Counted only while a summary, messages or rusage ask for it.
struct CollectorTime {
  uint64_t user_microseconds;
  uint64_t system_microseconds;
};
CollectorTime collector_time();

}  // namespace kiloton::runtime
