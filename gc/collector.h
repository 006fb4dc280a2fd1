// Allocation, and the choice of which collection to run. Every function here may move objects, so the frames at
// kt_state.stack_top and the heap's roots must hold all pointers that are still needed.
#pragma once

#include "gc/heap.h"

namespace kiloton::gc {

// Each does all that the one before does.
enum class Effort {
  Minor,   // with a major collection if one is due
  Tenure,  // leaves no young object
  Major,
  Exact,  // leaves no garbage
  Pack,   // gives all free memory back
};

// What must be free afterwards. If it cannot be, the program ends with the out-of-memory message.
struct Request {
  size_t young = 0;  // contiguous; at least KT_HEAP_SLOP is always given
  size_t mature = 0;
};

void collect(Heap& heap, Effort effort, Request request = {});

// The slow path of ensure_young_bytes.
void make_young_room(Heap& heap, size_t bytes);

inline void ensure_young_bytes(Heap& heap, size_t bytes) {
  if (free_young_bytes() < bytes) [[unlikely]] {
    make_young_room(heap, bytes);
  }
}

// Takes bytes that have been ensured.
inline Address take_young_bytes(size_t bytes) {
  kt_state.frontier += bytes;
  return frontier() - bytes;
}

// Pointer fields start as zero, and other bytes are not set.
Address allocate_sequence(Heap& heap, Address header, size_t length);

// Places a large sequence's `bytes`, prefix included, without collecting. Returns its start, or zero for no room.
Address place_large(Heap& heap, size_t bytes, bool zeroed);

[[noreturn]] void die_of_full_heap(const Heap& heap, size_t bytes);

}  // namespace kiloton::gc
