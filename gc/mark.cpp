// Marking. Each thread has a stack of objects that may still be unmarked, and one of slices of long sequences.
//
// An object waits in a short queue while it is prefetched. Which type comes next is hard to predict, so all small
// objects take one path with no branch: it reads three fields, and ignores those that are no pointers.
//
// A thread sets bits in its own lane and tests both. Two may then mark one object at the same moment, which is
// harmless. A thread that runs dry waits at the pool; the other looks now and then whether it is waiting, and then
// gives away the older half of its work. Marking is over when the pool is empty and no thread is busy.
#include "gc/mark.h"

#include <pthread.h>

#include "gc/work_list.h"
#include "gc/workers.h"

namespace kiloton::gc {
namespace {

constexpr size_t kSliceBytes = 4 * kKiB;

template <typename T>
void move_older_half(Buffer<T>& from, Buffer<T>& to) {
  constexpr size_t kMost = 4096;
  const size_t count = std::min((from.size() + 1) / 2, kMost);
  for (size_t index = 0; index < count; ++index) to.push(from[index]);
  // Filling the gap from the top costs no more than what was given, however deep the stack is.
  const size_t kept = from.size() - count;
  std::copy(from.begin() + std::max(count, kept), from.end(), from.begin());
  from.truncate(kept);
}

struct Work {
  Buffer<Address> objects;
  Buffer<Slice> slices;

  [[nodiscard]] bool empty() const { return objects.empty() && slices.empty(); }

  void give_half(Work& other) {
    if (slices.size() == 1 && slices[0].elements.size() > 4 * kSliceBytes) {
      other.slices.push(slices[0].take(slices[0].elements.size() / 2));
    } else {
      move_older_half(slices, other.slices);
    }
    move_older_half(objects, other.objects);
  }
};

class Pool {
 public:
  [[nodiscard]] bool is_wanted() const { return is_wanted_.load(std::memory_order_relaxed); }

  // Adds work before any thread has started.
  Work& initial() { return work_; }

  void receive_half(Work& giver) {
    pthread_mutex_lock(&mutex_);
    giver.give_half(work_);
    is_wanted_.store(false, std::memory_order_relaxed);
    pthread_cond_broadcast(&changed_);
    pthread_mutex_unlock(&mutex_);
  }

  void move_under_lock(Buffer<Address>& slots, RememberedSet& set) {
    pthread_mutex_lock(&mutex_);
    while (!slots.empty()) set.add(slots.pop());
    pthread_mutex_unlock(&mutex_);
  }

  // Waits for work, and returns false when marking is over. `was_busy` is false at a thread's first call.
  bool take(Work& taker, bool was_busy) {
    pthread_mutex_lock(&mutex_);
    if (was_busy) --busy_;
    while (work_.empty() && busy_ != 0) {
      is_wanted_.store(true, std::memory_order_relaxed);
      pthread_cond_wait(&changed_, &mutex_);
    }
    taker.objects.swap(work_.objects);
    taker.slices.swap(work_.slices);
    if (taker.empty()) {
      pthread_cond_broadcast(&changed_);
    } else {
      ++busy_;
    }
    pthread_mutex_unlock(&mutex_);
    return !taker.empty();
  }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
  Work work_;
  unsigned busy_ = 0;
  alignas(kCacheLine) std::atomic<bool> is_wanted_ = false;
};

// For words that the other thread may be reading.
uint64_t load_shared(uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); }
void store_shared(uint64_t& word, uint64_t value) { std::atomic_ref(word).store(value, std::memory_order_relaxed); }

template <size_t kLane>
class Marker {
 public:
  Marker(Heap& heap, MarkTable& table, Pool& pool)
      : layouts_(heap.layouts),
        remembered_(heap.remembered),
        table_(table),
        pool_(pool),
        is_mature_(heap.memory.mature) {}

  void run() {
    for (bool was_busy = false; pool_.take(work_, was_busy); was_busy = true) {
      while (!work_.empty()) {
        if (work_.objects.empty()) scan_slice();
        table_.instructions.run([this] { mark_some(); });
        if (!misaligned_slots_.empty()) pool_.move_under_lock(misaligned_slots_, remembered_);
        if (pool_.is_wanted() && !work_.empty()) pool_.receive_half(work_);
      }
    }
  }

 private:
  static constexpr size_t kBatch = 4096;  // objects marked between two looks at the pool

  static bool is_marked(MarkBlocks blocks, Address word) {
    MarkBlock& block = blocks[word];
    return ((load_shared(block.lanes[0]) | load_shared(block.lanes[1])) >> MarkBlocks::bit_of(word) & 1) != 0;
  }

  // Marks the words from `start` on that have a bit in `live`, and notes those in `slots` as pointers.
  static void mark_words(MarkBlocks blocks, Address start, uint64_t live, uint64_t slots = 0) {
    MarkBlock* const block = &blocks[start];
    const unsigned bit = MarkBlocks::bit_of(start);
    store_shared(block[0].lanes[kLane], block[0].lanes[kLane] | live << bit);
    block[0].slot_lanes[kLane] |= slots << bit;
    if (live << bit >> bit == live) return;
    store_shared(block[1].lanes[kLane], block[1].lanes[kLane] | live >> (64 - bit));
    block[1].slot_lanes[kLane] |= slots >> (64 - bit);
  }

  void mark_some() {
    const Shapes shapes = layouts_.shapes();
    const MarkBlocks blocks = table_.blocks;
    const PointsInto is_mature = is_mature_;
    const Range old = table_.covered;
    Address* const highest_targets = table_.highest_targets[kLane].begin();
    work_.objects.make_room(Shape::kFewPointers * kBatch);
    WorkStack work(work_.objects);
    Delay delay;
    for (size_t left = kBatch; left != 0; --left) {
      Address object = 0;
      if (work.empty()) {
        if ((object = delay.take()) == 0) return;
      } else {
        object = work.pop();
        prefetch_object(object);
        prefetch(address_of(&blocks[object]));
        if ((object = delay.exchange(object)) == 0) continue;
      }
      if (object > old.end) [[unlikely]] {
        mark_large(object);
        continue;
      }
      const Address start = object + KT_HEADER_OFFSET;
      if (is_marked(blocks, start)) continue;
      const Shape& shape = shapes[load(start)];
      if (shape.word_mask == 0) {
        work.with_buffer([&] { mark_any(object, shape); });
        continue;
      }
      const size_t plain_bytes = shape.plain_bytes;
      const uint64_t live = shape.word_mask;
      uint64_t slots = 0;
      const auto push = [&, count = shape.pointer_count](uint32_t index) {
        const Address child = load(object + plain_bytes + kWord * index) & (index < count ? ~Address{0} : 0);
        slots = 2 * slots + work.push_if(is_mature(child), child);
        return child;
      };
      Address& highest = highest_targets[(start - old.begin) / kChunk];
      highest = std::max({push(2), push(1), push(0), highest});
      mark_words(blocks, start, live, slots << (KT_NORMAL_PREFIX + plain_bytes) / kWord);
      static_assert(Shape::kFewPointers == 3);
    }
    work.with_buffer([&] {
      while (const Address object = delay.take()) work_.objects.push(object);
    });
  }

  [[gnu::noinline]] void mark_any(Address object, const Shape& shape) {
    const Range extent = shape.extent(object);
    Address word = extent.begin;
    for (; extent.end - word >= MarkBlock::kSpan; word += MarkBlock::kSpan)
      mark_words(table_.blocks, word, ~uint64_t{0});
    mark_words(table_.blocks, word, (uint64_t{1} << (extent.end - word) / kWord) - 1);
    if (shape.kind == Kind::Sequence && shape.pointer_count == 0) return;

    if (shape.kind == Kind::Weak) {
      table_.weaks[kLane].push(object);
    } else if (shape.kind == Kind::Sequence && extent.size() > kSliceBytes) {
      defer(object, shape);
    } else {
      push_children(true, [&](auto visit) { layouts_.for_each_slot(object, shape, visit); });
      work_.objects.make_room(Shape::kFewPointers * kBatch);
    }
  }

  [[gnu::noinline]] void mark_large(Address sequence) {
    const Shape& shape = layouts_.shape_of(sequence);
    if (LargeSpace::mark(sequence) && shape.pointer_count != 0) defer(sequence, shape);
  }

  // The first ends up on top, as in the minor collection that laid them out.
  template <typename ForEachSlot>
  void push_children(bool is_old, ForEachSlot&& for_each_slot) {
    Buffer<Address>& stack = work_.objects;
    const size_t first = stack.size();
    Address previous = 0;  // arrays are often filled with one value
    for_each_slot([&, is_mature = is_mature_](Address slot) {
      const Address child = load(slot);
      if (!is_mature(child)) return;
      if (is_old) slot % kWord == 0 ? table_.note_slot(kLane, slot) : misaligned_slots_.push(slot);
      if (child != std::exchange(previous, child)) stack.push(child);
    });
    std::reverse(stack.begin() + first, stack.end());
  }

  void defer(Address sequence, const Shape& shape) {
    work_.slices.push({{sequence, sequence + shape.field_bytes(sequence)}, &shape});
  }

  void scan_slice() {
    const Slice slice = work_.slices.back().take(kSliceBytes);
    if (work_.slices.back().elements.size() == 0) work_.slices.pop();
    push_children(table_.covered.contains(slice.elements.begin),
                  [&](auto visit) { for_each_element_slot(slice.elements, *slice.shape, visit); });
  }

  Layouts& layouts_;
  RememberedSet& remembered_;
  MarkTable& table_;
  Pool& pool_;
  const PointsInto is_mature_;
  Work work_;
  Buffer<Address> misaligned_slots_;
};

}  // namespace

void mark_live_objects(Heap& heap, MarkTable& table, unsigned threads) {
  Pool pool;
  const PointsInto is_mature(heap.memory.mature);
  heap.for_each_root_slot([&](Address slot) {
    if (is_mature(load(slot))) pool.initial().objects.push(load(slot));
  });
  if (threads > 1) heap.layouts.frames().prepare();
  std::atomic<unsigned> started = 0;
  run_workers(std::min<unsigned>(threads, kLanes),
              [&] { started++ == 0 ? Marker<0>(heap, table, pool).run() : Marker<1>(heap, table, pool).run(); });
}

}  // namespace kiloton::gc
