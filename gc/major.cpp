// The major collection slides live objects toward the base of the old space, keeping their order.
//
// Marking leaves a bit for every live word. A running count of the bits gives each block's destination, and from then
// on any object's new address follows from the table alone. So one pass suffices: for each chunk, update the pointers
// of its objects, then move its runs of live words. Threads update chunks side by side, and move them in turn.
//
// Long-lived objects gather at the base. The prefix that is nearly all live stays where it is, garbage included, and a
// chunk of it that points to nothing beyond the prefix is not even read.
#include "gc/major.h"

#include "gc/mark.h"
#include "gc/workers.h"

namespace kiloton::gc {
namespace {

constexpr size_t kPrefixBytesPerDeadByte = 16;
constexpr size_t kReadAhead = kKiB;

// Rewrites a slot if it points to an object that moves.
struct Updater {
  MarkBlocks blocks;
  PointsInto moves;

  void operator()(Address slot) const {
    if (moves(load(slot))) rewrite(slot);
  }
  void rewrite(Address slot) const {
    store(slot, blocks.destination_of(load(slot) + KT_HEADER_OFFSET) - KT_HEADER_OFFSET);
  }
};

class Compaction {
 public:
  Compaction(Heap& heap, const MarkTable& table, const MajorPlan& plan)
      : heap_(heap), table_(table), plan_(plan), prefix_end_(table.covered.begin) {
    find_prefix();
    assign_destinations();
  }

  [[nodiscard]] size_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] size_t weaks_alive() const { return weaks_alive_; }
  [[nodiscard]] size_t weaks_cleared() const { return weaks_cleared_; }

  void run() {
    const Address base = table_.covered.begin;
    if (moves_anything_) {
      heap_.for_each_root_slot(updater());
      list_large_slices();
    }
    is_updated_.assign(table_.chunks.size(), false);
    run_workers(moves_anything_ ? plan_.threads : 1, [this] { work(); });
    move_updated_chunks();
    if (plan_.gap != 0) move_bytes(base + plan_.gap, base, new_end_ - base);
    heap_.old = {base + plan_.gap, new_end_ + plan_.gap};
  }

 private:
  [[nodiscard]] Updater updater() const { return {table_.blocks, PointsInto({prefix_end_, table_.covered.end})}; }

  [[nodiscard]] Range span_of(size_t chunk) const {
    const Address begin = table_.covered.begin + chunk * Chunk::kSpan;
    return {begin, std::min(begin + Chunk::kSpan, table_.covered.end)};
  }

  [[nodiscard]] bool is_in_prefix(size_t chunk) const { return span_of(chunk).end <= prefix_end_; }

  void find_prefix() {
    for (size_t chunk = 0; chunk < table_.chunks.size(); ++chunk) {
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

  [[nodiscard]] bool must_update(size_t chunk) const {
    const Address highest = table_.highest_target(chunk);
    return highest == MarkTable::kMustBeRead || (moves_anything_ && (!is_in_prefix(chunk) || highest > prefix_end_));
  }

  void work() {
    for (size_t index = next_slice_++; index < large_slices_.size(); index = next_slice_++) {
      for_each_element_slot(large_slices_[index].elements, *large_slices_[index].shape, updater());
    }
    for (size_t chunk = next_chunk_++; chunk < table_.chunks.size(); chunk = next_chunk_++) {
      if (must_update(chunk)) update_chunk(chunk);
      std::atomic_ref(is_updated_[chunk]).store(true, std::memory_order_release);
      move_updated_chunks();
    }
  }

  // Chunks move in order, since an earlier one may occupy a later one's destination, or own an object that reaches into
  // it. One thread at a time moves all that are ready, and the others do not wait for it.
  void move_updated_chunks() {
    if (is_moving_.exchange(true, std::memory_order_acquire)) return;
    for (; moved_ < is_updated_.size() && std::atomic_ref(is_updated_[moved_]).load(std::memory_order_acquire);
         ++moved_) {
      if (!is_in_prefix(moved_)) move_runs(span_of(moved_));
    }
    is_moving_.store(false, std::memory_order_release);
  }

  // Returns whether it keeps its target.
  [[nodiscard]] bool update_weak(Address object) const {
    const Address target = load(object + weak::kTarget);
    const bool is_dead = PointsInto(table_.covered)(target)
                             ? !table_.blocks.is_live(target + KT_HEADER_OFFSET)
                             : PointsInto(heap_.large.extent())(target) && !LargeSpace::is_marked(target);
    is_dead ? weak::clear(object) : updater()(object + weak::kTarget);
    return !is_dead;
  }

  [[gnu::noinline]] void update_chunk(size_t chunk) {
    size_t weaks_alive = 0;
    size_t weaks_cleared = 0;
    const Range span = span_of(chunk);
    const Shapes shapes = heap_.layouts.shapes();
    const Updater update = updater();
    const bool stays = is_in_prefix(chunk);
    Address start = std::max(span.begin, table_.chunks[chunk].inherited_end);
    while ((start = update.blocks.find<true>(start, span.end)) < span.end) {
      const Range run = {start, update.blocks.find<false>(start, span.end)};
      // Most pointers stay within their run, and all of that moves by one distance.
      const PointsInto is_in_run(run);
      const size_t distance = stays ? 0 : start - update.blocks.destination_of(start);
      const auto update_in_run = [&](Address slot) {
        const Address object = load(slot);
        is_in_run(object) ? store(slot, object - distance) : update(slot);
      };
      while (start < run.end) {
        const Address header = load(start);
        prefetch(start + kReadAhead);
        if ((header & 1) != 0) [[likely]] {
          const Shape& shape = shapes[header];
          const Address object = start + KT_NORMAL_PREFIX;
          start += shape.size;
          for_each_field_slot(object, shape, update_in_run);
          if (shape.kind == Kind::Weak) [[unlikely]]
            ++(update_weak(object) ? weaks_alive : weaks_cleared);
        } else {
          const Address object = start + KT_SEQUENCE_PREFIX;
          const Shape& shape = shapes[header_of(object)];
          start += shape.total_bytes(object);
          heap_.layouts.for_each_slot(object, shape, update);
        }
      }
    }
    weaks_alive_ += weaks_alive;
    weaks_cleared_ += weaks_cleared;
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
  const MarkTable& table_;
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
  std::atomic<size_t> weaks_alive_ = 0;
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
  if (is_stressed) {
    poison({table.covered.begin, heap.old.begin});
    poison({heap.old.end, std::max(heap.old.end, table.covered.end)});
  }
  return {.live = compaction.live_bytes() + heap.large.used(),
          .weaks_alive = compaction.weaks_alive(),
          .weaks_cleared = compaction.weaks_cleared()};
}

}  // namespace kiloton::gc
