// The state of the heap, which the collector's algorithms share. docs/gc.md explains the design.
#pragma once

#include <array>
#include <atomic>

#include "gc/large_space.h"
#include "gc/memory.h"
#include "gc/object.h"
#include "gc/page_helper.h"
#include "gc/remembered_set.h"
#include "gc/sizing.h"
#include "gc/stack.h"
#include "gc/statistics.h"
#include "gc/stress.h"

namespace kiloton::gc {

// Small objects are copied in whole blocks, so every space can be read and written this far past its end.
inline constexpr size_t kOverrun = 64;

inline Address frontier() { return address_of(kt_state.frontier); }
inline size_t free_young_bytes() { return address_of(kt_state.limit_plus_slop) - frontier(); }

template <typename Visit>
void for_each_runtime_root(Visit&& visit) {
  for (size_t offset = 0; offset < sizeof(KtRoots); offset += kWord) visit(address_of(&kt_state.roots) + offset);
}

// Opens the heap check again, unless a signal is waiting for it.
inline void publish_limit() {
  kt_state.limit = kt_state.limit_plus_slop - KT_HEAP_SLOP;
  if (kt_state.signal_is_pending != 0 && kt_state.atomic_state == 0) kt_state.limit = nullptr;
}

struct Heap {
  explicit Heap(const Options& options);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  [[nodiscard]] Range used_eden() const { return {eden.begin, frontier()}; }
  // Eden may follow the old objects, if there are no young ones. What is made there is old from the start.
  [[nodiscard]] bool eden_is_old() const { return eden.begin < memory.mature.end; }
  [[nodiscard]] size_t mature_bytes() const { return old.size() + large.used() + stack.frames().size(); }
  // How much more the mature spaces can take before the next major collection.
  [[nodiscard]] size_t headroom() const { return sizing.headroom(mature_bytes(), stack.idle_bytes()); }
  // The address space between the old and the large objects.
  [[nodiscard]] size_t mature_gap() const { return minus_or_zero(large.extent().begin, old.end + kLargestPage); }
  [[nodiscard]] unsigned allowed_threads() const;

  // Makes `range` the empty eden. Under stress only `needed` bytes are offered, so that the next check fails.
  void open_eden(Range range, size_t needed);
  void offer_young_bytes(size_t needed) const;

  // Stores into an object of any age.
  void write(Address slot, Address value) {
    store(slot, value);
    if (is_young(value) && remembered.covers(slot)) remembered.add(slot);
  }

  // Visits every root but the stack.
  template <typename Visit>
  void for_each_global_slot(Visit&& visit) {
    for_each_runtime_root(visit);
    for (KtRun* run = kt_state.c_stack; run != nullptr; run = run->outer) visit(address_of(&run->paused_frames));
    for (const Address slot : static_slots()) visit(slot);
  }

  template <typename Visit>
  void for_each_root_slot(Visit&& visit) {
    for_each_global_slot(visit);
    stack.walk([&](Address frame, const KtFrameLayout& layout) {
      for_each_frame_slot(frame, layout, visit);
      return true;
    });
  }

  // The pointer slots of the static objects that are roots. Listed on first use.
  const Buffer<Address>& static_slots();

  const Options options;
  const Memory memory;
  const PointsInto is_young;
  RememberedSet remembered;
  Layouts layouts;
  Stack stack;
  LargeSpace large;
  Sizing sizing;
  Statistics statistics;
  Stress stress;
  PageHelper page_helper;

  Range eden;
  Range survivors;  // the part in use, as for `old`
  Range old;
  Buffer<Address> weaks_with_young_targets;  // old ones
  Buffer<Address> minor_work;

  // What the pages that may be resident reach up to.
  Address old_touched_end;
  size_t largest_recent_eden = 0;
  size_t stack_at_last_collection = 0;
  size_t objects_at_stack_trim = 0;
  // Since the last major collection.
  size_t old_at_last_major = 0;
  size_t large_at_last_major = 0;
  uint64_t allocated_at_last_major = 0;

  size_t old_weaks = 0;
  size_t unannounced_dead_weaks = 0;
  void (*announce_collection)() = nullptr;  // called when it is worth looking for dead weaks

  bool share_at_next_major = false;
  uint64_t majors_that_shared = 0;
  std::atomic<bool> is_collecting = false;

 private:
  Buffer<Address> static_slots_;
  bool static_slots_are_listed_ = false;
};

}  // namespace kiloton::gc
