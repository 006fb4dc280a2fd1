// Moving frames between the stack and the heap. The running thread's continuation is the frames on the stack, then the
// chain of segments at the root kOlderFrames.
//
// Segments are immutable, so continuations share them and capturing one copies only the frames that have run since.
// They are small and always come back whole, so none keeps alive the pointers of a frame that has returned.
#pragma once

#include "gc/collector.h"

namespace kiloton::gc {

// Leaves the link to the older segment unset.
inline Address write_segment(Address start, Range run) {
  copy_frames<true>(start + KT_SEQUENCE_PREFIX + segment::kFrames, run);
  const Address object = initialize_sequence(start, header_for(KT_TYPE_STACK), segment::kFrames + run.size() + kWord);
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

inline Address save_frames_at_once(Heap& heap) {
  constexpr size_t kAhead = kKiB;
  const Range run = heap.stack.frames();
  if (run.size() > kShortRun) __builtin_unreachable();
  const Address newest = write_segment(take_young_bytes(segment::kOverhead + run.size()), run);
  store(newest + segment::kOlder, heap.roots[kOlderFrames]);
  prefetch(newest + kAhead);
  prefetch(newest + kAhead + 64);
  return newest;
}

// Moves all frames to the heap and returns the newest segment. May collect first. The stack is then stale until
// load_segment is called. Afterwards `extra_bytes` of young space are still free.
inline Address save_frames(Heap& heap, size_t extra_bytes) {
  return can_save_frames_at_once(heap, extra_bytes) ? save_frames_at_once(heap) : save_any_frames(heap, extra_bytes);
}

// Makes `newest` the running continuation. Never collects.
inline void load_segment(Heap& heap, Address newest) {
  heap.stack.assign(segment::frames(newest));
  heap.roots[kOlderFrames] = load(newest + segment::kOlder);
}

// Calls visit(layout) for each frame of the running continuation, newest first, until it returns false.
template <typename Visit>
void walk_continuation(Heap& heap, Visit&& visit) {
  bool goes_on = true;
  const auto visit_frame = [&](Address /*frame*/, const KtFrameLayout& layout) {
    return goes_on = goes_on && visit(layout);
  };
  heap.stack.walk(visit_frame);
  for (Address next = heap.roots[kOlderFrames]; goes_on && next != kNothing; next = load(next + segment::kOlder)) {
    heap.layouts.for_each_frame(segment::frames(next), visit_frame);
  }
}

}  // namespace kiloton::gc
