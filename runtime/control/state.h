// What the files of this folder share.
#pragma once

#include <new>

#include "gc/heap.h"
#include "runtime/control.h"

namespace kiloton::runtime {

// Raw storage, so that the heap is neither built before start-up nor torn down at exit.
alignas(gc::Heap) inline char heap_storage[sizeof(gc::Heap)];

inline gc::Heap& the_heap() { return *std::launder(reinterpret_cast<gc::Heap*>(heap_storage)); }

struct ControlState {
  ProfilingHooks hooks;
  bool is_in_signal_handler = false;
  bool gc_signal_is_pending = false;
  bool is_original = true;  // false just after a world is loaded
  bool world_was_saved = false;
};

inline constinit ControlState control;

inline void note_allocation(size_t bytes) {
  if (control.hooks.allocated != nullptr) [[unlikely]] {
    control.hooks.allocated(bytes);
  }
}

// Keeps a value alive and up to date while a runtime function collects.
class Rooted {
 public:
  explicit Rooted(gc::Address value) { kt_state.roots.argument = value; }
  Rooted(const Rooted&) = delete;
  Rooted& operator=(const Rooted&) = delete;
  ~Rooted() { kt_state.roots.argument = gc::kNothing; }

  [[nodiscard]] gc::Address get() const { return kt_state.roots.argument; }
};

// While this lives, the current thread's object holds its frames as a paused one's does. It may collect when made.
class ExposedFrames {
 public:
  ExposedFrames();
  ExposedFrames(const ExposedFrames&) = delete;
  ExposedFrames& operator=(const ExposedFrames&) = delete;
  ~ExposedFrames();
};

// Makes a paused thread the running one.
void resume(gc::Address thread);

}  // namespace kiloton::runtime
