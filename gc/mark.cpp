// Marking. Each thread has a stack of objects that may still be unmarked, and one of slices of long sequences.
//
// Minor collections lay objects out depth first, so marking in that order mostly reads memory straight through, and it
// sets the bits of each such run at once. An object that starts a run waits in a short queue while it is prefetched.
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
  alignas(64) std::atomic<bool> is_wanted_ = false;
};

// For words that the other thread may be reading.
uint64_t load_shared(uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); }
void store_shared(uint64_t& word, uint64_t value) { std::atomic_ref(word).store(value, std::memory_order_relaxed); }

template <size_t kLane>
class Marker {
 public:
  Marker(Heap& heap, MarkTable& table, Pool& pool)
      : layouts_(heap.layouts), table_(table), pool_(pool), is_mature_(heap.memory.mature) {}

  void run() {
    for (bool was_busy = false; pool_.take(work_, was_busy); was_busy = true) {
      while (!work_.empty()) {
        if (work_.objects.empty()) scan_slice();
        mark_some();
        if (pool_.is_wanted() && !work_.empty()) pool_.receive_half(work_);
      }
    }
  }

 private:
  static constexpr size_t kBatchBytes = 128 * kKiB;  // marked between two looks at the pool

  static bool is_marked(MarkBlocks blocks, Address word) {
    MarkBlock& block = blocks[word];
    return ((load_shared(block.lanes[0]) | load_shared(block.lanes[1])) >> MarkBlocks::bit_of(word) & 1) != 0;
  }

  static void mark_words(MarkBlocks blocks, Range words) {
    MarkBlock* block = &blocks[words.begin];
    const auto set = [&](uint64_t bits) { store_shared(block->lanes[kLane], block->lanes[kLane] | bits); };
    uint64_t bits = ~uint64_t{0} << MarkBlocks::bit_of(words.begin);
    for (const MarkBlock* last = &blocks[words.end]; block != last; ++block) set(std::exchange(bits, ~uint64_t{0}));
    set(bits & ~(~uint64_t{0} << MarkBlocks::bit_of(words.end)));
  }

  void note_target(Address start, Address target) {
    Address& highest = table_.chunk_at(start).highest_targets[kLane];
    highest = std::max(highest, target);
  }

  [[gnu::noinline]] void mark_some() {
    const MarkBlocks blocks = table_.blocks;
    WorkStack work(work_.objects);
    Delay delay;
    for (size_t bytes = 0; bytes < kBatchBytes;) {
      Address object = 0;
      if (work.empty()) {
        if ((object = delay.take()) == 0) return;
      } else {
        object = work.pop();
        prefetch_object(object);
        prefetch(address_of(&blocks[object]));
        if ((object = delay.exchange(object)) == 0) continue;
      }
      if (object > table_.covered.end) [[unlikely]] {
        mark_large(object);
      } else if (!is_marked(blocks, object + KT_HEADER_OFFSET)) {
        bytes += mark_run(object, work);
      }
    }
    work.with_buffer([&] {
      while (const Address object = delay.take()) work_.objects.push(object);
    });
  }

  // Marks an object, and goes on for as long as the next in depth-first order is the next in memory. Returns the bytes.
  [[gnu::always_inline]] size_t mark_run(Address object, WorkStack& work) {
    const Shapes shapes = layouts_.shapes();
    const MarkBlocks blocks = table_.blocks;
    const PointsInto is_mature = is_mature_;
    const Address begin = object - shapes[header_of(object)].prefix();
    const Address stop = std::min(round_down(begin, Chunk::kSpan) + Chunk::kSpan, table_.covered.end);
    size_t first_unfollowed = work.size();
    Address end = begin;
    for (;;) {
      const Shape& shape = shapes[header_of(object)];
      if (shape.kind == Kind::Normal && work.has_room(shape.pointer_count)) [[likely]] {
        end += shape.size;
        const Address first = object + shape.plain_bytes;
        for (Address slot = first + kWord * shape.pointer_count; slot != first;) {
          const Address child = load(slot -= kWord);
          work.push_if(is_mature(child), child);
        }
      } else {
        end += shape.total_bytes(object);
        if (shape.kind != Kind::Sequence || shape.pointer_count != 0) work.with_buffer([&] { scan(object, shape); });
      }
      if (end >= stop || work.empty()) break;
      object = end + KT_NORMAL_PREFIX;
      if (work.top() != object) {
        object = end + KT_SEQUENCE_PREFIX;  // what lies at `end` may be garbage, so only its header can tell
        if (work.top() != object || !shapes[header_of(object)].has_length()) break;
      }
      if (is_marked(blocks, end)) break;
      prefetch(end + kReadAhead);
      work.pop();
      first_unfollowed = std::min(first_unfollowed, work.size());
    }
    mark_words(blocks, {begin, end});
    Address highest = 0;
    for (const Address child : work.from(first_unfollowed)) highest = std::max(highest, child);
    note_target(begin, highest);
    for (Address word = stop; word < end; word += Chunk::kSpan) store_shared(table_.chunk_at(word).inherited_end, end);
    return end - begin;
  }

  [[gnu::noinline]] void mark_large(Address sequence) {
    const Shape& shape = layouts_.shape_of(sequence);
    if (LargeSpace::mark(sequence) && shape.pointer_count != 0) defer(sequence, shape);
  }

  [[gnu::noinline]] void scan(Address object, const Shape& shape) {
    if (shape.kind == Kind::Weak) {
      table_.weaks[kLane].push(object);
    } else if (shape.kind == Kind::Sequence && shape.field_bytes(object) > kSliceBytes) {
      note_target(object - KT_SEQUENCE_PREFIX, table_.covered.end);
      defer(object, shape);
    } else {
      push_children(work_.objects, [&](auto visit) { layouts_.for_each_slot(object, shape, visit); });
    }
  }

  // The first child ends up on top, as in the minor collection that laid them out.
  template <typename ForEachSlot>
  void push_children(Buffer<Address>& stack, ForEachSlot&& for_each_slot) {
    const size_t first = stack.size();
    Address previous = 0;  // arrays are often filled with one value
    for_each_slot([&, is_mature = is_mature_](Address slot) {
      const Address child = load(slot);
      if (is_mature(child) && child != std::exchange(previous, child)) stack.push(child);
    });
    std::reverse(stack.begin() + first, stack.end());
  }

  void defer(Address sequence, const Shape& shape) {
    work_.slices.push({{sequence, sequence + shape.field_bytes(sequence)}, &shape});
  }

  void scan_slice() {
    const Slice slice = work_.slices.back().take(kSliceBytes);
    if (work_.slices.back().elements.size() == 0) work_.slices.pop();
    push_children(work_.objects, [&](auto visit) { for_each_element_slot(slice.elements, *slice.shape, visit); });
  }

  Layouts& layouts_;
  MarkTable& table_;
  Pool& pool_;
  const PointsInto is_mature_;
  Work work_;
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

  // A weak that both threads marked is in both lists.
  for (const Address object : table.weaks[1]) store(object + weak::kScratch, 0);
  for (const Address object : table.weaks[0]) store(object + weak::kScratch, 1);
  for (const Address object : table.weaks[1]) {
    if (load(object + weak::kScratch) == 0) table.weaks[0].push(object);
  }
}

}  // namespace kiloton::gc
