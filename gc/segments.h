// Moving frames between the stack and the heap. The running thread's continuation is the frames on the stack, then the
// chain of segments at the root older_frames.
//
// Segments are immutable, so continuations share them and capturing one copies only the frames that have run since.
// They are small and always come back whole, so none keeps alive the pointers of a frame that has returned.
#pragma once

#include "gc/collector.h"

namespace kiloton::gc {

constexpr Address frames_of_segment_at(Address start) { return start + KT_SEQUENCE_PREFIX + segment::kFrames; }

// Makes an object of the frames that were copied there.
inline Address seal_segment(Address start, size_t frame_bytes, Address older) {
  const Address object = initialize_sequence(start, header_for(KT_TYPE_STACK), segment::kFrames + frame_bytes + kWord);
  store(object + segment::kOlder, older);
  segment::mark_end(object);
  return object;
}

// The slow path of save_frames.
Address save_any_frames(Heap& heap, size_t extra_bytes);

inline bool can_save_frames_at_once(const Heap& heap, size_t extra_bytes) {
  const size_t bytes = heap.stack.frames().size();
  return bytes <= kShortRun && !heap.stack.has_watermarks() &&
         free_young_bytes() >= segment::kOverhead + bytes + extra_bytes;
}

[[gnu::always_inline]] inline Address save_frames_at_once(Heap& heap) {
  constexpr size_t kAhead = kKiB;
  const Range run = heap.stack.frames();
  const Address start = take_young_bytes(segment::kOverhead + run.size());
  copy_short_run<true>(frames_of_segment_at(start), run);
  prefetch(start + kAhead);
  prefetch(start + kAhead + kCacheLine);
  return seal_segment(start, run.size(), kt_state.roots.older_frames);
}

// Moves all frames to the heap and returns the newest segment. May collect first. The stack is then stale until
// load_segment is called. Afterwards `extra_bytes` of young space are still free.
inline Address save_frames(Heap& heap, size_t extra_bytes) {
  return can_save_frames_at_once(heap, extra_bytes) ? save_frames_at_once(heap) : save_any_frames(heap, extra_bytes);
}

// Makes `newest` the running continuation. Never collects.
[[gnu::always_inline]] inline void load_segment(Heap& heap, Address newest) {
  heap.stack.assign(segment::frames(newest));
  kt_state.roots.older_frames = load(newest + segment::kOlder);
}

// The same, but the segment comes back only if it is returned to.
inline void await_segment(Heap& heap, Address newest) {
  heap.stack.clear();
  kt_state.roots.older_frames = newest;
}

// Calls visit(layout) for each frame of the running continuation, newest first, until it returns false.
template <typename Visit>
void walk_continuation(Heap& heap, Visit&& visit) {
  bool goes_on = true;
  const auto visit_frame = [&](Address /*frame*/, const KtFrameLayout& layout) {
    return goes_on = goes_on && visit(layout);
  };
  heap.stack.walk(visit_frame);
  for (Address next = kt_state.roots.older_frames; goes_on && next != kNothing; next = load(next + segment::kOlder)) {
    heap.layouts.for_each_frame(segment::frames(next), visit_frame);
  }
}

}  // namespace kiloton::gc
