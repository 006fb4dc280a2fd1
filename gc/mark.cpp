// Marking. Each thread has a stack of objects that may still be unmarked, and one of slices of long sequences.
//
// Objects pass from the stack through a short queue, and are prefetched as they enter it, so that several cache misses
// overlap. A thread that runs dry waits at the pool; the others look now and then whether one is waiting, and then
// give away the older half of their work. Marking is over when the pool is empty and no thread is busy.
#include "gc/mark.h"

#include <pthread.h>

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

  void collect_weaks(const Buffer<Address>& found, Buffer<Address>& all) {
    pthread_mutex_lock(&mutex_);
    for (const Address weak : found) all.push(weak);
    pthread_mutex_unlock(&mutex_);
  }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
  Work work_;
  unsigned busy_ = 0;
  alignas(64) std::atomic<bool> is_wanted_ = false;
};

// kShared says that other threads mark at the same time.
template <bool kShared>
class Marker {
 public:
  Marker(Heap& heap, MarkTable& table, Pool& pool)
      : layouts_(heap.layouts), table_(table), pool_(pool), is_mature_(heap.memory.mature) {}

  void run() {
    for (bool was_busy = false; pool_.take(work_, was_busy); was_busy = true) {
      while (!work_.empty()) {
        if (work_.objects.empty()) scan_slice();
        mark_some();
        if (kShared && pool_.is_wanted() && !work_.empty()) pool_.receive_half(work_);
      }
    }
    pool_.collect_weaks(weaks_, table_.weaks);
  }

 private:
  static constexpr size_t kQueueLength = 8;
  static constexpr size_t kBatch = 4096;  // objects between two looks at the pool

  // Returns the bits as they were.
  static uint64_t set_bits(MarkBlock& block, uint64_t bits) {
    if constexpr (kShared) return std::atomic_ref(block.bits).fetch_or(bits, std::memory_order_relaxed);
    return std::exchange(block.bits, block.bits | bits);
  }

  void note_target(Address start, Address target) {
    std::atomic_ref highest(table_.chunk_at(start).highest_target);
    Address seen = highest.load(std::memory_order_relaxed);
    if constexpr (kShared) {
      while (seen < target && !highest.compare_exchange_weak(seen, target, std::memory_order_relaxed)) {
      }
    } else {
      highest.store(std::max(seen, target), std::memory_order_relaxed);
    }
  }

  // Queues what a slot of the old object at `start` points to.
  void trace(Address start, Address child) {
    if (!is_mature_(child)) return;
    if (child > (start | (Chunk::kSpan - 1)) && child <= table_.covered.end) note_target(start, child);
    work_.objects.push(child);
  }

  [[gnu::noinline]] void mark_some() {
    const Shapes shapes = layouts_.shapes();
    const MarkBlocks blocks = table_.blocks;
    const Address old_end = table_.covered.end;
    const PointsInto is_mature = is_mature_;
    Buffer<Address>& stack = work_.objects;
    Address* top = stack.end();
    std::array<Address, kQueueLength> queue{};
    size_t entered = 0;
    for (size_t left = 0;; ++left) {
      while (entered - left < kQueueLength && top != stack.begin() && entered < kBatch) {
        const Address header_word = *--top + KT_HEADER_OFFSET;
        prefetch(header_word);
        prefetch(address_of(&blocks[header_word]));
        queue[entered++ % kQueueLength] = header_word;
      }
      if (left == entered) break;
      const Address start = queue[left % kQueueLength];
      const Address object = start + KT_NORMAL_PREFIX;
      if (start < old_end && blocks.is_live(start)) continue;
      const Shape& shape = shapes[load(start)];
      const unsigned bit = MarkBlocks::bit_of(start);
      const size_t words = shape.size / kWord;
      size_t pointer_count = shape.pointer_count;
      if (shape.kind != Kind::Normal || bit + words > 64 ||
          pointer_count > static_cast<size_t>(stack.capacity_end() - top)) [[unlikely]] {
        stack.set_end(top);
        mark_any(object, shape);
        top = stack.end();
        continue;
      }
      const uint64_t before = set_bits(blocks[start], ~uint64_t{0} >> (64 - words) << bit);
      if (kShared && (before >> bit & 1) != 0) continue;
      for (const Address first_slot = object + shape.plain_bytes; pointer_count != 0;) {
        const Address child = load(first_slot + kWord * --pointer_count);
        if (!is_mature(child)) continue;
        if (child > (start | (Chunk::kSpan - 1)) && child <= old_end) note_target(start, child);
        *top++ = child;
      }
    }
    stack.set_end(top);
  }

  [[gnu::noinline]] void mark_any(Address object, const Shape& shape) {
    if (object > table_.covered.end) {
      if (LargeSpace::mark(object) && shape.pointer_count != 0) defer(object, shape);
      return;
    }
    const Range extent = shape.extent(object);
    if (!claim(extent)) return;
    if (shape.kind == Kind::Weak) {
      weaks_.push(object);
    } else if (shape.kind == Kind::Sequence && shape.pointer_count != 0 && extent.size() > kSliceBytes) {
      note_target(extent.begin, table_.covered.end);
      defer(object, shape);
    } else {
      layouts_.for_each_slot(object, shape, [&](Address slot) { trace(extent.begin, load(slot)); });
    }
  }

  // Marks all words of an object, and returns whether this thread was the one to mark its first.
  bool claim(Range extent) {
    for (Address word = extent.begin; word < extent.end;) {
      const Address stop = std::min(round_down(word, MarkBlock::kSpan) + MarkBlock::kSpan, extent.end);
      const unsigned bit = MarkBlocks::bit_of(word);
      const uint64_t before = set_bits(table_.blocks[word], ~uint64_t{0} >> (64 - (stop - word) / kWord) << bit);
      if (word == extent.begin) {
        if ((before >> bit & 1) != 0) return false;
      } else if (word % Chunk::kSpan == 0) {
        table_.chunk_at(word).inherited_end = extent.end;
      }
      word = stop;
    }
    return true;
  }

  void defer(Address sequence, const Shape& shape) {
    work_.slices.push({{sequence, sequence + shape.field_bytes(sequence)}, &shape});
  }

  void scan_slice() {
    const Slice slice = work_.slices.back().take(kSliceBytes);
    if (work_.slices.back().elements.size() == 0) work_.slices.pop();
    Address previous = 0;  // arrays are often filled with one value
    for_each_element_slot(slice.elements, *slice.shape, [&](Address slot) {
      const Address child = load(slot);
      if (is_mature_(child) && child != std::exchange(previous, child)) work_.objects.push(child);
    });
    std::reverse(work_.objects.begin(), work_.objects.end());
  }

  Layouts& layouts_;
  MarkTable& table_;
  Pool& pool_;
  const PointsInto is_mature_;
  Work work_;
  Buffer<Address> weaks_;
};

}  // namespace

void mark_live_objects(Heap& heap, MarkTable& table, unsigned threads) {
  Pool pool;
  const PointsInto is_mature(heap.memory.mature);
  heap.for_each_root_slot([&](Address slot) {
    if (is_mature(load(slot))) pool.initial().objects.push(load(slot));
  });
  if (threads == 1) {
    Marker<false>(heap, table, pool).run();
  } else {
    heap.layouts.frames().prepare();
    run_workers(threads, [&] { Marker<true>(heap, table, pool).run(); });
  }
}

}  // namespace kiloton::gc
