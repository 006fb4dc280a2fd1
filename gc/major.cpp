// The major collection slides live objects toward the base of the old space, keeping their order.
//
// Marking leaves a bit for every live word. A running count of the bits gives each block's destination, and from then
// on any object's new address follows from the table alone. Marking also leaves a bit for every pointer, so no object
// is parsed again. One pass suffices: for each chunk, update its pointers, then move its runs of live words. Threads
// update chunks side by side, and move them in turn.
//
// Long-lived objects gather at the base. The prefix that is nearly all live stays where it is, garbage included, and a
// chunk of it that points to nothing beyond the prefix is not even read.
#include "gc/major.h"

#include "gc/mark.h"
#include "gc/workers.h"

namespace kiloton::gc {
namespace {

constexpr size_t kPrefixBytesPerDeadByte = 16;
constexpr size_t kAhead = 32;  // items between a prefetch and its use

// Rewrites a slot if it points to an object that moves.
struct Updater {
  MarkBlocks blocks;
  PointsInto moves;

  void operator()(Address slot) const {
    if (moves(load(slot))) store(slot, destination_of(load(slot)));
  }
  [[nodiscard]] Address destination_of(Address object) const {
    return blocks.destination_of(object + KT_HEADER_OFFSET) - KT_HEADER_OFFSET;
  }
};

class Compaction {
 public:
  Compaction(Heap& heap, MarkTable& table, const MajorPlan& plan)
      : heap_(heap), table_(table), plan_(plan), prefix_end_(table.covered.begin) {
    table.instructions.run([this] {
      find_prefix();
      assign_destinations();
    });
    std::atomic<size_t> next_lane = 0;
    run_workers(table.weaks[1].empty() ? 1 : kLanes, [&] {
      for (size_t lane = next_lane++; lane < kLanes; lane = next_lane++) settle_weaks(lane);
    });
  }

  [[nodiscard]] size_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] size_t weaks_alive() const { return table_.weaks[0].size() + table_.weaks[1].size() - weaks_cleared_; }
  [[nodiscard]] size_t weaks_cleared() const { return weaks_cleared_; }

  void run() {
    const Address base = table_.covered.begin;
    heap_.remembered.drain(updater());
    if (moves_anything_) {
      heap_.for_each_root_slot(updater());
      list_large_slices();
      is_updated_.assign(table_.chunk_count(), false);
      run_workers(plan_.threads, [this] { table_.instructions.run([this] { work(); }); });
      move_updated_chunks();
    }
    if (plan_.gap != 0) move_bytes(base + plan_.gap, base, new_end_ - base);
    heap_.old = {base + plan_.gap, new_end_ + plan_.gap};
  }

 private:
  [[nodiscard]] Updater updater() const { return {table_.blocks, PointsInto({prefix_end_, table_.covered.end})}; }

  [[nodiscard]] Range span_of(size_t chunk) const {
    const Address begin = table_.covered.begin + chunk * kChunk;
    return {begin, std::min(begin + kChunk, table_.covered.end)};
  }

  [[nodiscard]] bool is_in_prefix(size_t chunk) const { return span_of(chunk).end <= prefix_end_; }

  void find_prefix() {
    for (size_t chunk = 0; chunk < table_.chunk_count(); ++chunk) {
      const Range span = span_of(chunk);
      size_t live = 0;
      for (Address word = span.begin; word < span.end; word += MarkBlock::kSpan) {
        table_.blocks[word].merge_lanes();
        live += kWord * count_bits(table_.blocks[word].bits());
      }
      live_bytes_ += live;
      const size_t dead = span.end - table_.covered.begin - live_bytes_;
      const size_t tolerated = plan_.leave_no_garbage ? 0 : live_bytes_ / kPrefixBytesPerDeadByte;
      if (plan_.gap == 0 && dead <= tolerated && 2 * live >= span.size()) prefix_end_ = span.end;
    }
  }

  void assign_destinations() {
    new_end_ = prefix_end_;
    for (Address word = prefix_end_; word < table_.covered.end; word += MarkBlock::kSpan) {
      table_.blocks[word].set_destination(new_end_ + plan_.gap);
      new_end_ += kWord * count_bits(table_.blocks[word].bits());
    }
    moves_anything_ = new_end_ != prefix_end_;
  }

  void list_large_slices() {
    heap_.large.for_each_sequence([this](Address sequence) {
      const Shape& shape = heap_.layouts.shape_of(sequence);
      if (shape.pointer_count == 0 || !LargeSpace::is_marked(sequence)) return;
      Slice rest = {{sequence, sequence + shape.field_bytes(sequence)}, &shape};
      while (rest.elements.size() != 0) large_slices_.push(rest.take(kMiB));
    });
  }

  [[nodiscard]] bool points_beyond_prefix(size_t chunk) const {
    return std::max(table_.highest_target(chunk), table_.highest_target(minus_or_zero(chunk, 1))) > prefix_end_;
  }

  void work() {
    for (size_t index = next_slice_++; index < large_slices_.size(); index = next_slice_++) {
      for_each_element_slot(large_slices_[index].elements, *large_slices_[index].shape, updater());
    }
    for (size_t chunk = next_chunk_++; chunk < table_.chunk_count(); chunk = next_chunk_++) {
      if (!is_in_prefix(chunk)) {
        update_chunk<false>(span_of(chunk));
      } else if (points_beyond_prefix(chunk)) {
        update_chunk<true>(span_of(chunk));
      }
      std::atomic_ref(is_updated_[chunk]).store(true, std::memory_order_release);
      move_updated_chunks();
    }
  }

  // Chunks move in order, since an earlier one may occupy a later one's destination. One thread at a time moves all
  // that are ready, and the others do not wait for it.
  void move_updated_chunks() {
    if (is_moving_.exchange(true, std::memory_order_acquire)) return;
    for (; moved_ < is_updated_.size() && std::atomic_ref(is_updated_[moved_]).load(std::memory_order_acquire);
         ++moved_) {
      if (!is_in_prefix(moved_)) move_runs(span_of(moved_));
    }
    is_moving_.store(false, std::memory_order_release);
  }

  // Clears those whose targets are dead, and makes plain slots of the rest. Doing so twice at once is harmless.
  void settle_weaks(size_t lane) {
    const PointsInto is_old(table_.covered);
    const PointsInto is_large(heap_.large.extent());
    const Buffer<Address>& weaks = table_.weaks[lane];
    size_t cleared = 0;
    for (size_t index = 0; index < weaks.size(); ++index) {
      if (index + 2 * kAhead < weaks.size()) {
        prefetch(weaks[index + 2 * kAhead] + weak::kTarget);
        prefetch(address_of(&table_.blocks[weaks[index + 2 * kAhead]]));
        prefetch(address_of(&table_.blocks[load(weaks[index + kAhead] + weak::kTarget)]));
      }
      const Address slot = weaks[index] + weak::kTarget;
      const Address target = load(slot);
      const bool is_dead = is_old(target) ? !table_.blocks.is_live(target + KT_HEADER_OFFSET)
                                          : is_large(target) && !LargeSpace::is_marked(target);
      is_dead ? weak::clear(weaks[index]) : table_.note_slot(lane, slot);
      cleared += is_dead ? 1 : 0;
    }
    weaks_cleared_ += cleared;
  }

  // Lists the offsets of a chunk's pointers, and starts to fetch them. Returns how many there are.
  size_t list_slots(Range span, uint16_t* offsets) const {
    static_assert(kChunk - kWord <= UINT16_MAX);
    const MarkBlocks blocks = table_.blocks;
    size_t count = 0;
    for (size_t block = 0; block < span.size(); block += MarkBlock::kSpan) {
      prefetch(address_of(&blocks[span.begin + block + kAhead * MarkBlock::kSpan]));
      for (uint64_t slots = blocks[span.begin + block].slots(); slots != 0; slots &= slots - 1) {
        offsets[count] = block + kWord * std::countr_zero(slots);
        prefetch(span.begin + offsets[count++]);
      }
    }
    return count;
  }

  // In the prefix few pointers change. Elsewhere it is hard to predict which do.
  template <bool kInPrefix>
  void update_chunk(Range span) const {
    const Updater update = updater();
    const Address any_that_moves = prefix_end_ - KT_HEADER_OFFSET;
    uint16_t offsets[kChunk / kWord + kAhead];
    const size_t count = list_slots(span, offsets);
    std::fill_n(offsets + count, kAhead, 0);
    for (size_t index = 0; index < count; ++index) {
      const Address slot = span.begin + offsets[index];
      if constexpr (kInPrefix) {
        update(slot);
      } else {
        prefetch(address_of(&update.blocks[load(span.begin + offsets[index + kAhead])]));
        const Address object = load(slot);
        const Address mask = update.moves(object) ? ~Address{0} : 0;
        const Address looked_up = any_that_moves + ((object - any_that_moves) & mask);
        store(slot, object + ((update.destination_of(looked_up) - object) & mask));
      }
    }
  }

  void move_runs(Range span) const {
    const MarkBlocks blocks = table_.blocks;
    Address to = blocks[span.begin].destination() - plan_.gap;
    for (Address from = span.begin; (from = blocks.find<true>(from, span.end)) < span.end;) {
      const size_t bytes = blocks.find<false>(from, span.end) - from;
      move_bytes(to, from, bytes);
      to += bytes;
      from += bytes;
    }
  }

  Heap& heap_;
  MarkTable& table_;
  const MajorPlan& plan_;
  Address prefix_end_;
  Address new_end_ = 0;
  size_t live_bytes_ = 0;
  bool moves_anything_ = false;
  Buffer<Slice> large_slices_;
  std::atomic<size_t> next_slice_ = 0;
  std::atomic<size_t> next_chunk_ = 0;
  Buffer<bool> is_updated_;
  std::atomic<bool> is_moving_ = false;
  size_t moved_ = 0;
  std::atomic<size_t> weaks_cleared_ = 0;
};

void poison_dead_sequences(const Heap& heap) {
  heap.large.for_each_sequence([&](Address sequence) {
    if (!LargeSpace::is_marked(sequence)) poison(heap.layouts.shape_of(sequence).extent(sequence));
  });
}

}  // namespace

MajorOutcome collect_mature(Heap& heap, const MajorPlan& plan) {
  const bool is_stressed = heap.stress.is_on();
  MarkTable table(heap);
  mark_live_objects(heap, table, plan.threads);
  Compaction compaction(heap, table, plan);
  compaction.run();
  if (is_stressed) poison_dead_sequences(heap);
  heap.large.sweep();
  heap.largest_recent_eden = std::max(heap.largest_recent_eden, table.memory.size());
  if (is_stressed) {
    poison(table.memory);
    poison({table.covered.begin, heap.old.begin});
    poison({heap.old.end, std::max(heap.old.end, table.covered.end)});
  }
  return {.live = compaction.live_bytes() + heap.large.used(),
          .weaks_alive = compaction.weaks_alive(),
          .weaks_cleared = compaction.weaks_cleared()};
}

}  // namespace kiloton::gc
