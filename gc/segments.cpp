#include "gc/segments.h"

#include <bit>

namespace kiloton::gc {
namespace {

// The newest segment is the smallest, since it is the one that comes back and is saved again at every switch.
constexpr size_t kSmallestSegment = kShortRun;
constexpr size_t kLargestSegment = 4 * kKiB;

// Any two neighbouring segments together exceed the smaller one's limit, which only the first few have below the
// largest.
constexpr size_t most_bytes_for(size_t frame_bytes) {
  constexpr size_t kSmallOnes = std::bit_width(kLargestSegment / kSmallestSegment) - 1;
  return frame_bytes + segment::kOverhead * (kSmallOnes + 2 * frame_bytes / kLargestSegment + 1);
}

// Where the segment that begins at `frames.begin` ends. It holds at least one frame.
Address end_of_segment(Range frames, size_t limit, FrameReader& reader) {
  if (frames.size() <= limit) return frames.end;
  Address end = frames.begin + reader.layout(load(frames.begin)).size;
  while (end < frames.end) {
    const Address next = end + reader.layout(load(end)).size;
    if (next - frames.begin > limit) break;
    end = next;
  }
  return end;
}

// Writes the segments one after the other from `start`, and returns where they end.
Address write_segments(Heap& heap, Address start, bool is_deep) {
  FrameReader reader(heap.layouts.frames());
  Range frames = heap.stack.frames();
  for (size_t limit = kSmallestSegment;; limit = std::min(2 * limit, kLargestSegment)) {
    const size_t bytes = end_of_segment(frames, limit, reader) - frames.begin;
    const Address end = start + segment::kOverhead + bytes;
    const bool is_last = bytes == frames.size();
    move_bytes(frames_of_segment_at(start), frames.begin, bytes);
    seal_segment(start, bytes, is_last ? kt_state.roots.older_frames : end + KT_SEQUENCE_PREFIX);
    if (is_last) return end;
    frames.begin += bytes;
    if (is_deep) heap.stack.release_beyond(frames.begin, heap.sizing.ceiling() / 32);
    start = end;
  }
}

}  // namespace

Address save_any_frames(Heap& heap, size_t extra_bytes) {
  const size_t bytes = most_bytes_for(heap.stack.frames().size());
  // A deep stack goes straight to the old space, once nothing that it points to is young.
  const bool is_deep = bytes > heap.sizing.eden() / 2;
  if (is_deep) [[unlikely]] {
    collect(heap, Effort::Tenure, {.young = extra_bytes, .mature = bytes - heap.stack.frames().size()});
    if (heap.old.end + bytes > heap.large.extent().begin) die_of_full_heap(heap, bytes);
  } else {
    ensure_young_bytes(heap, bytes + extra_bytes);
  }
  heap.stack.remove_watermarks();
  const Address start = is_deep ? heap.old.end : frontier();
  const Address end = write_segments(heap, start, is_deep);
  if (is_deep) [[unlikely]] {
    heap.old.end = end;
    heap.old_touched_end = std::max(heap.old_touched_end, end);
    heap.statistics.bytes_allocated += end - start;
  } else {
    take_young_bytes(end - start);
  }
  return start + KT_SEQUENCE_PREFIX;
}

}  // namespace kiloton::gc
