#include "gc/collector.h"

#include <cerrno>

#include "abi/limits.h"
#include "gc/fatal.h"
#include "gc/grouped.h"
#include "gc/major.h"
#include "gc/minor.h"
#include "gc/residency.h"
#include "gc/share.h"
#include "gc/verify.h"

namespace kiloton::gc {
namespace {

size_t young_bytes_in_use(const Heap& heap) { return heap.used_eden().size() + heap.survivors.size(); }

bool has_mature_room(const Heap& heap, size_t bytes) {
  return bytes < heap.headroom() && 2 * heap.sizing.eden() <= heap.mature_gap();
}

bool outgrows_eden(const Heap& heap, size_t bytes) { return bytes + kOverrun > heap.memory.eden.size(); }

void record(Heap& heap, bool is_major, size_t bytes_kept) {
  heap.statistics.record({.is_major = is_major,
                          .bytes_kept = bytes_kept,
                          .eden = heap.sizing.eden(),
                          .survivors = heap.survivors.size(),
                          .old = heap.old.size(),
                          .large = heap.large.used(),
                          .stack = heap.stack.frames().size()});
}

void adopt_old_eden(Heap& heap) {
  heap.statistics.bytes_allocated += heap.used_eden().size();
  heap.old.end = frontier();
  heap.remembered.drain([](Address /*slot*/) {});  // compiled code takes any new object to be young
  heap.eden = {frontier(), frontier()};
  heap.stack.note_depth();
  heap.sizing.after_old_eden();
  record(heap, false, 0);
}

// Two threads promote everything, so now and then ageing gets a chance to show that less would do.
bool should_use_two_threads(const Heap& heap, bool may_age) {
  constexpr size_t kAgeingInterval = 8;
  const size_t young = young_bytes_in_use(heap);
  if (2 * young + kMiB > heap.mature_gap() || (may_age && heap.statistics.minor.count % kAgeingInterval == 0))
    return false;
  return (heap.sizing.is_worth_two_threads(young) || heap.stress.should_use_two_threads()) &&
         heap.allowed_threads() > 1;
}

void run_minor(Heap& heap, size_t survivor_bytes) {
  if (heap.eden_is_old()) return adopt_old_eden(heap);
  if (young_bytes_in_use(heap) > heap.mature_gap()) die_of_full_heap(heap, young_bytes_in_use(heap));
  const Range emptied[] = {heap.used_eden(), heap.survivors};
  const MinorOutcome outcome = should_use_two_threads(heap, survivor_bytes != 0) ? promote_young_on_two_threads(heap)
                                                                                 : collect_young(heap, survivor_bytes);
  if (heap.stress.is_on()) {
    for (const Range& range : emptied) poison(range);
  }
  heap.eden.begin = frontier();
  heap.old_touched_end = std::max(heap.old_touched_end, heap.old.end + kOverrun);
  heap.stack.note_depth();
  if (outcome.allocated != 0) heap.sizing.after_minor(outcome);
  heap.old_weaks += outcome.weaks_promoted;
  heap.unannounced_dead_weaks += outcome.weaks_cleared;
  heap.statistics.bytes_allocated += outcome.allocated;
  heap.statistics.slots_remembered += outcome.remembered_slots;
  heap.statistics.root_bytes_scanned += outcome.root_bytes;
  record(heap, false, outcome.copied);
}

unsigned threads_for_major(const Heap& heap) {
  constexpr size_t kBytesPerThread = 8 * kMiB;
  constexpr size_t kMostThreads = 8;
  if (heap.options.threads != 0) return heap.options.threads;
  const size_t worthwhile = std::min(heap.old.size() / kBytesPerThread, kMostThreads);
  return worthwhile < 2 ? 1 : std::min<size_t>(worthwhile, heap.allowed_threads());
}

bool should_share(Heap& heap) {
  const auto majors = static_cast<double>(heap.statistics.major.count);
  return std::exchange(heap.share_at_next_major, false) ||
         static_cast<double>(heap.majors_that_shared) < heap.options.hash_cons * majors;
}

void run_major(Heap& heap, Effort effort, size_t requested) {
  heap.page_helper.stop();
  if (should_share(heap)) {
    share_everything(heap);
    ++heap.majors_that_shared;
  }
  const size_t old_growth = heap.old.size() - heap.old_at_last_major;
  const size_t large_growth = heap.large.used() - heap.large_at_last_major;
  const bool is_near_limit = heap.mature_bytes() + requested > heap.sizing.ceiling() / 4 * 3;
  const MajorPlan plan = {.threads = threads_for_major(heap),
                          .leave_no_garbage = effort >= Effort::Exact || is_near_limit || heap.sizing.has_finalized(),
                          .gap = heap.stress.is_on() ? kWord * (1 + heap.statistics.major.count % 61) : 0};
  const MajorOutcome outcome = collect_mature(heap, plan);
  if (!heap.sizing.fits(heap.mature_bytes() + requested)) die_of_full_heap(heap, requested);

  heap.sizing.after_major(heap.mature_bytes() + requested,
                          {.cleared = outcome.weaks_cleared, .has_finalizers = heap.announce_collection != nullptr});
  heap.old_touched_end = std::max(heap.old_touched_end, heap.old.end);
  heap.old_at_last_major = heap.old.size();
  heap.large_at_last_major = heap.large.used();
  heap.allocated_at_last_major = heap.statistics.bytes_allocated;
  heap.old_weaks = outcome.weaks_alive;
  if (effort == Effort::Pack) heap.sizing.shrink_eden();
  release_spare_memory(heap, old_growth, large_growth, effort == Effort::Pack);
  record(heap, true, outcome.live + heap.stack.frames().size());
}

// Objects are made old when most would be promoted anyway, or when a major collection will deal with them next.
bool wants_old_eden(const Heap& heap, size_t collections_ahead) {
  return heap.sizing.should_make_objects_old() || heap.stress.should_make_objects_old() ||
         !has_mature_room(heap, collections_ahead * heap.sizing.recent_promotion());
}

size_t room_for_old_eden(const Heap& heap) {
  if (heap.survivors.size() != 0) return 0;
  return round_down(std::min({heap.sizing.eden(), heap.headroom(), heap.mature_gap()}), kWord);
}

void open_old_eden(Heap& heap, size_t bytes, size_t needed) {
  if (bytes > heap.mature_gap()) die_of_full_heap(heap, bytes);
  heap.open_eden({heap.old.end, heap.old.end + bytes}, needed);
  heap.old_touched_end = std::max(heap.old_touched_end, heap.eden.end + kOverrun);
}

void reopen_eden(Heap& heap, size_t needed, bool release_all) {
  const Range space = {heap.memory.eden.begin, heap.memory.eden.end - kOverrun};
  const size_t size = std::clamp(heap.sizing.eden(), needed, space.size());
  // Under stress eden carries on where it stopped, so that a stale pointer finds poison and not a new object.
  if (heap.stress.is_on() && heap.eden.size() >= needed + size / 2) return heap.open_eden(heap.eden, needed);

  if (release_all || heap.largest_recent_eden > std::min(4 * size, heap.sizing.largest_eden() * 5 / 4)) {
    const size_t kept = release_all ? 0 : round_up(size, kHugePage);
    release_pages({std::min(space.begin + kept, space.end), space.end});
    for (const Range& survivors : heap.memory.survivors) {
      release_pages({survivors.begin + std::max(kept, heap.survivors.size()), survivors.end});
    }
    heap.largest_recent_eden = 0;
  }
  heap.largest_recent_eden = std::max(heap.largest_recent_eden, size);
  heap.open_eden({space.begin, space.begin + size}, needed);
}

void open_next_eden(Heap& heap, Effort effort, size_t needed) {
  const size_t old_eden = effort == Effort::Minor && wants_old_eden(heap, 1) ? room_for_old_eden(heap) : 0;
  if (outgrows_eden(heap, needed) || old_eden >= needed) {
    open_old_eden(heap, std::max(old_eden, needed), needed);
  } else {
    reopen_eden(heap, needed, effort == Effort::Pack);
  }
}

// The finalizer's handler looks at every weak that it has, so a minor collection wakes it only when enough have died.
void announce(Heap& heap, bool was_major) {
  if (!was_major && 4 * heap.unannounced_dead_weaks <= heap.old_weaks) return;
  heap.unannounced_dead_weaks = 0;
  if (heap.announce_collection != nullptr) heap.announce_collection();
}

// Counts a chance to collect under stress, and at every Nth one collects. Returns whether it did.
bool take_stress_chance(Heap& heap, size_t young_bytes) {
  constexpr Effort kCycle[] = {Effort::Minor, Effort::Minor,  Effort::Minor, Effort::Major,
                               Effort::Minor, Effort::Tenure, Effort::Minor};
  if (!heap.stress.take_chance(heap.mature_bytes())) return false;
  collect(heap, kCycle[heap.stress.collections() % std::size(kCycle)], {.young = young_bytes});
  return true;
}

Address allocate_large(Heap& heap, size_t bytes, bool has_pointers) {
  if (heap.stress.is_on()) take_stress_chance(heap, 0);
  // A long array is usually filled with one value, and if that is young every slot is remembered. Promoting it first
  // costs less than that, once the array is about as large as what the collection copies.
  const bool should_tenure = has_pointers && bytes > young_bytes_in_use(heap);
  if (!has_mature_room(heap, bytes)) {
    collect(heap, Effort::Major, {.mature = bytes});
  } else if (should_tenure) {
    collect(heap, Effort::Tenure, {.mature = bytes});
  }
  Address start = place_large(heap, bytes, has_pointers);
  if (start == 0) {
    collect(heap, Effort::Exact, {.mature = bytes});
    start = place_large(heap, bytes, has_pointers);
  }
  if (start == 0) die_of_full_heap(heap, bytes);
  limit_spare_memory(heap);
  heap.statistics.bytes_allocated += bytes;
  heap.statistics.note_sizes(heap.mature_bytes() + heap.eden.size(), heap.stack.frames().size());
  return start;
}

}  // namespace

void collect(Heap& heap, Effort effort, Request request) {
  if (std::max(request.young, request.mature) > heap.memory.capacity) {
    die_of_full_heap(heap, std::max(request.young, request.mature));
  }
  const int earlier_errno = errno;  // the Basis reads it some time after the call that set it
  heap.is_collecting.store(true, std::memory_order_relaxed);
  if (heap.options.verify) verify(heap, "before a collection");
  heap.statistics.begin_pause();

  const size_t needed = round_up(std::max<size_t>(request.young, KT_HEAP_SLOP), kWord);
  heap.sizing.after_request(needed);
  const size_t requested = request.mature + minus_or_zero(needed, heap.sizing.eden());
  const Address old_end = heap.old.end;
  const bool may_age = effort == Effort::Minor && !outgrows_eden(heap, needed) && !wants_old_eden(heap, 2);
  run_minor(heap, may_age ? heap.sizing.survivors() : 0);
  const size_t old_growth = heap.old.end - old_end;
  const size_t resident = resident_bytes(heap);
  const bool looks_for_garbage =
      heap.sizing.should_look_for_garbage(resident, heap.statistics.bytes_allocated - heap.allocated_at_last_major);
  const bool is_major = effort >= Effort::Major || looks_for_garbage ||
                        (outgrows_eden(heap, needed) && needed > heap.mature_gap()) ||
                        !has_mature_room(heap, requested + heap.sizing.eden() / 16);
  if (is_major) {
    if (heap.survivors.size() != 0) run_minor(heap, 0);
    run_major(heap, effort, requested);
  }
  if (looks_for_garbage) heap.sizing.after_looking(resident, resident_bytes(heap));
  if (effort == Effort::Minor) prepare_pages(heap, old_growth);
  open_next_eden(heap, effort, needed);
  limit_spare_memory(heap);

  if (heap.options.verify) verify(heap, is_major ? "after a major collection" : "after a minor collection");
  heap.is_collecting.store(false, std::memory_order_relaxed);
  announce(heap, is_major);
  errno = earlier_errno;
}

void make_young_room(Heap& heap, size_t bytes) {
  if (heap.stress.is_on()) {
    if (take_stress_chance(heap, bytes)) return;
    const size_t needed = std::max<size_t>(bytes, KT_HEAP_SLOP);
    if (needed <= heap.eden.end - frontier()) return heap.offer_young_bytes(round_up(needed, kWord));
  }
  collect(heap, Effort::Minor, {.young = bytes});
}

Address allocate_sequence(Heap& heap, Address header, size_t length) {
  const Shape& shape = heap.layouts.shapes()[header];
  size_t field_bytes = 0;
  if (__builtin_mul_overflow(length, shape.size, &field_bytes) || field_bytes > PTRDIFF_MAX ||
      length >> KT_LENGTH_BITS != 0) {
    die("Out of memory.  Unable to allocate sequence with %zu elements and elements of size %u bytes.", length,
        shape.size);
  }
  const size_t bytes = KT_SEQUENCE_PREFIX + round_up(field_bytes, kWord);
  if (bytes > heap.sizing.largest_young_sequence()) {
    return initialize_sequence(allocate_large(heap, bytes, shape.pointer_count != 0), header, length);
  }
  ensure_young_bytes(heap, bytes);
  const Address sequence = initialize_sequence(take_young_bytes(bytes), header, length);
  if (shape.pointer_count != 0) std::memset(pointer_to(sequence), 0, field_bytes);
  return sequence;
}

Address place_large(Heap& heap, size_t bytes, bool zeroed) {
  const Address floor = heap.old.end + kLargestPage + heap.eden.size() + heap.survivors.size();
  const LargeSpace::Block block = heap.large.allocate(bytes, floor);
  if (block.start != 0 && zeroed) {
    const Address reached_by_old = round_up(heap.old_touched_end + kOverrun, kLargestPage);
    const Address dirty_begin = block.start < reached_by_old ? block.start : block.dirty.begin;
    std::memset(pointer_to(dirty_begin), 0, block.dirty.end - dirty_begin);
  }
  return block.start;
}

void die_of_full_heap(const Heap& heap, size_t bytes) {
  if (heap.options.fixed_heap != 0)
    die("Out of memory with fixed heap size %s.", Grouped(heap.options.fixed_heap).text());
  if (heap.options.max_heap != 0) die("Out of memory with max heap size %s.", Grouped(heap.options.max_heap).text());
  die("Out of memory.  Unable to allocate heap with %s bytes.",
      Grouped(std::max(bytes, heap.mature_bytes() + bytes)).text());
}

}  // namespace kiloton::gc
