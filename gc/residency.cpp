#include "gc/residency.h"

namespace kiloton::gc {
namespace {

Address old_in_use_end(const Heap& heap) { return (heap.eden_is_old() ? heap.eden.end : heap.old.end) + kOverrun; }

size_t old_spare(const Heap& heap) {
  return minus_or_zero(std::min(heap.old_touched_end, heap.large.extent().begin), old_in_use_end(heap));
}

void trim_old_space(Heap& heap, Address kept_end) {
  const Range spare = {round_up(kept_end, kLargestPage), round_up(heap.old_touched_end, kLargestPage)};
  const Range ours = {spare.begin, std::min(spare.end, round_down(heap.large.extent().begin, kLargestPage))};
  if (ours.begin >= ours.end) return;
  release_pages(ours);
  heap.remembered.release(ours);
  // What the large space has taken over since may still be dirty when it gives that up.
  if (ours.end == spare.end) heap.old_touched_end = spare.begin;
}

// The stack may have been far deeper between two collections than at either, so near the limit it is trimmed whenever
// the objects have grown.
void limit_idle_stack(Heap& heap) {
  const size_t ceiling = heap.sizing.ceiling();
  const size_t resident = resident_bytes(heap);
  const size_t objects = heap.old.size() + heap.large.used();
  heap.objects_at_stack_trim = std::min(heap.objects_at_stack_trim, objects);
  if (resident <= (objects - heap.objects_at_stack_trim > ceiling / 16 ? ceiling / 2 : ceiling)) return;
  heap.stack.trim(resident > ceiling);
  heap.objects_at_stack_trim = objects;
}

}  // namespace

size_t resident_bytes(const Heap& heap) {
  return heap.mature_bytes() + old_spare(heap) + heap.large.spare() + heap.stack.idle_bytes();
}

void release_spare_memory(Heap& heap, size_t old_growth, size_t large_growth, bool keep_none) {
  const size_t headroom = keep_none ? 0 : heap.headroom();
  const size_t slack = keep_none ? 0 : heap.sizing.slack();
  const double large_share = static_cast<double>(large_growth) / static_cast<double>(old_growth + large_growth + 1);
  const auto large_room = static_cast<size_t>(large_share * static_cast<double>(headroom + slack));
  trim_old_space(heap, heap.old.end + kOverrun + minus_or_zero(headroom + slack, large_room));
  heap.large.trim(large_room, heap.old.end + kOverrun);
  heap.stack.trim(slack == 0);
}

void limit_spare_memory(Heap& heap) {
  constexpr size_t kTolerance = 2 * kMiB;
  limit_idle_stack(heap);
  const size_t allowed = minus_or_zero(heap.sizing.major_threshold() + heap.sizing.slack(), heap.mature_bytes());
  const size_t old = old_spare(heap);
  const size_t large = heap.large.spare();
  if (old + large <= allowed + kTolerance) return;
  // Going to half of what is allowed makes this rare.
  if (large > allowed / 2) heap.large.trim(allowed / 2, old_in_use_end(heap));
  if (old <= allowed / 2) return;
  heap.page_helper.stop();
  trim_old_space(heap, old_in_use_end(heap) + allowed / 2);
}

void prepare_pages(Heap& heap, size_t old_growth) {
  constexpr size_t kCollectionsAhead = 4;
  constexpr size_t kHeapPerByteAhead = 6;  // what is touched in vain adds to the peak
  constexpr size_t kLeastRequest = 2 * kHugePage;
  const size_t depth = heap.stack.frames().size();
  const size_t stack_growth = minus_or_zero(depth, std::exchange(heap.stack_at_last_collection, depth));
  const size_t headroom = std::min({heap.headroom(), heap.mature_gap(), heap.mature_bytes() / kHeapPerByteAhead});
  const size_t stack_ahead = std::min(kCollectionsAhead * stack_growth, headroom / 2);
  const size_t old_ahead = std::min(kCollectionsAhead * old_growth, headroom - stack_ahead);
  const PageHelper::Request request = {{heap.old_touched_end, std::max(heap.old_touched_end, heap.old.end + old_ahead)},
                                       heap.stack.untouched(stack_ahead)};
  if (request.rising.size() + request.falling.size() < kLeastRequest) return;
  if (heap.allowed_threads() == 1 || !heap.page_helper.start(request)) return;
  heap.old_touched_end = request.rising.end;
  heap.stack.note_touched(request.falling);
}

}  // namespace kiloton::gc
