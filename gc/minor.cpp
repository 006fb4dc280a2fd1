// The minor collection: a depth-first copy, driven by a stack of slots that point to young objects.
//
// Depth first puts a child next to its parent, which the program and later marking both profit from. A copied object's
// header is replaced by its new address, which is even where a header is odd. An object far from the last one copied is
// probably not in the cache, so its slot waits in a short queue while it is prefetched.
//
// An object is promoted if it has survived before, or if the slot that leads to it is old. So all that the remembered
// set reaches is promoted at once, and only what the stack and the globals alone reach gets a second chance to die.
// An old slot can still come to point at a survivor, one that was first reached the other way; it is remembered anew.
#include "gc/minor.h"

#include "gc/work_list.h"

namespace kiloton::gc {
namespace {

constexpr bool is_forwarded(Address header) { return (header & 1) == 0; }

constexpr bool are_near(Address a, Address b) {
  constexpr size_t kReach = 512;
  return a - b + kReach <= 2 * kReach;
}

// Children are allocated before their parents, so what the copy wants next usually lies a little way back.
inline void prefetch_neighbours(Address object) {
  prefetch(object - 128);
  prefetch(object - 256);
  prefetch(object - 512);
}

// Most objects take two moves, which may overlap, and no loop. Reading past the end would wait for the store that
// forwarded the parent, so only an object with no fields does that.
inline void copy_small(Address to, Address from, size_t bytes) {
  constexpr size_t kBlock = 16;
  static_assert(kBlock <= kOverrun);
  const auto copy_block = [&](size_t offset) {
    std::memcpy(pointer_to(to + offset), pointer_to(from + offset), kBlock);
  };
  const size_t last = std::max(bytes, kBlock) - kBlock;
  copy_block(0);
  for (size_t offset = kBlock; offset < last; offset += kBlock) copy_block(offset);
  copy_block(last);
}

class MinorCollection {
 public:
  MinorCollection(Heap& heap, size_t survivor_bytes)
      : heap_(heap),
        work_(heap.minor_work),
        mature_(heap.memory.mature),
        eden_begin_(heap.eden.begin),
        weaks_(heap.weaks_with_young_targets) {
    const bool is_in_first = heap.survivors.begin == heap.memory.survivors[0].begin;
    const Range space = heap.memory.survivors[is_in_first ? 1 : 0];
    survivors_ = {space.begin, space.begin};
    survivors_limit_ = space.begin + std::min(survivor_bytes, space.size() - kOverrun);
  }

  MinorOutcome run() {
    const Address first_promoted = heap_.old.end;
    outcome_.allocated = heap_.used_eden().size();
    outcome_.aged = heap_.survivors.size();
    copy_from_remembered_set();
    copy_from_roots();
    update_weaks();
    outcome_.promoted = heap_.old.end - first_promoted;
    outcome_.copied = outcome_.promoted + survivors_.size();
    heap_.survivors = survivors_;
    return outcome_;
  }

 private:
  void push_if_young(Address slot) {
    if (heap_.is_young(load(slot))) work_.push(slot);
  }

  // The slots are scattered, so they are fetched a batch ahead of their use.
  void copy_from_remembered_set() {
    std::array<Address, 128> batch{};
    size_t count = 0;
    const auto flush = [&] {
      outcome_.remembered_slots += count;
      while (count != 0) push_if_young(batch[--count]);
      drain<false>();
    };
    heap_.remembered.drain([&](Address slot) {
      prefetch(slot);
      batch[count++] = slot;
      if (count == batch.size()) flush();
    });
    flush();
  }

  void copy_from_roots() {
    const bool ageing = survivors_limit_ != survivors_.begin;
    const auto push = [this](Address slot) { push_if_young(slot); };
    const auto finish = [&] { ageing ? drain<true>() : drain<false>(); };
    heap_.for_each_global_slot(push);
    finish();
    outcome_.root_bytes = kWord * heap_.static_slots().size() + heap_.stack.scan_unsettled(ageing, push, finish);
  }

  // Copies all that the slots on the work stack reach. State is held in locals, as any store might alias a member.
  template <bool kAgeing>
  [[gnu::noinline]] void drain() {
    const Shapes shapes = heap_.layouts.shapes();
    const PointsInto is_young = heap_.is_young;
    Address old_end = heap_.old.end;
    WorkStack work(work_);
    Delay delay;

    const auto place = [&](Address slot, Address object, size_t bytes) {
      if (object < eden_begin_) {
        outcome_.aged_again += bytes;
      } else if (kAgeing && !mature_.contains(slot) && bytes <= survivors_limit_ - survivors_.end) {
        return std::exchange(survivors_.end, survivors_.end + bytes);
      }
      return std::exchange(old_end, old_end + bytes);
    };

    for (Address previous = 0;;) {
      Address slot = 0;
      if (work.empty()) {
        if ((slot = delay.take()) == 0) break;
      } else if (slot = work.pop(); !are_near(load(slot), previous)) {
        prefetch_object(load(slot));
        if ((slot = delay.exchange(slot)) == 0) continue;
      }
      Address object = load(slot);
      for (;;) {
        const Address header = header_of(object);
        if (is_forwarded(header)) {
          store(slot, header);
          if (kAgeing && header >= mature_.end && mature_.contains(slot)) heap_.remembered.add(slot);
          break;
        }
        previous = object;
        prefetch_neighbours(object);
        const Shape& shape = shapes[header];
        if (shape.kind != Kind::Normal || !work.has_room(shape.pointer_count)) [[unlikely]] {
          const Address start = place(slot, object, shape.total_bytes(object));
          work.with_buffer([&] { copy_any(slot, object, shape, start); });
          break;
        }
        const size_t bytes = shape.size;
        const size_t first = shape.plain_bytes;
        size_t offset = first + kWord * shape.pointer_count;
        const Address copy = place(slot, object, bytes) + KT_NORMAL_PREFIX;
        copy_small(copy - KT_NORMAL_PREFIX, object - KT_NORMAL_PREFIX, bytes);
        set_header(object, copy);
        store(slot, copy);
        if (offset == first) break;
        while ((offset -= kWord) != first) {
          const Address child = load(object + offset);
          prefetch((is_young(child) ? child : object) + KT_HEADER_OFFSET);
          work.push_if(is_young(child), copy + offset);
        }
        slot = copy + first;
        object = load(object + first);
        if (!is_young(object)) break;
        if (!are_near(object, previous)) {
          work.push_if(true, slot);
          break;
        }
      }
    }
    heap_.old.end = old_end;
  }

  [[gnu::noinline]] void copy_any(Address slot, Address object, const Shape& shape, Address start) {
    constexpr size_t kLongestInlineCopy = 128;
    const Range extent = shape.extent(object);
    if (extent.size() <= kLongestInlineCopy) {
      copy_small(start, extent.begin, extent.size());
    } else {
      move_bytes(start, extent.begin, extent.size());
    }
    const Address copy = start + shape.prefix();
    set_header(object, copy);
    store(slot, copy);
    if (shape.kind == Kind::Weak) {
      keeps_weak_targets_ ? push_if_young(copy + weak::kTarget) : weaks_.push(copy);
      if (mature_.contains(start)) ++outcome_.weaks_promoted;
    } else if (shape.kind == Kind::Sequence && shape.pointer_count == 0) {
      outcome_.plain += minus_or_zero(extent.size(), kLongestInlineCopy);
    } else {
      const size_t first = work_.size();
      heap_.layouts.for_each_slot(copy, shape, [this](Address field) { push_if_young(field); });
      std::reverse(work_.begin() + first, work_.end());
    }
  }

  void update_weaks() {
    constexpr size_t kAhead = 8;
    size_t still_watched = 0;
    for (size_t index = 0; index < weaks_.size(); ++index) {
      if (index + 2 * kAhead < weaks_.size()) {
        prefetch(weaks_[index + 2 * kAhead] + weak::kTarget);
        prefetch(load(weaks_[index + kAhead] + weak::kTarget) + KT_HEADER_OFFSET);
      }
      const Address object = weaks_[index];
      const bool is_old = !heap_.is_young(object);
      const Address target = load(object + weak::kTarget);
      if (heap_.is_young(target)) {
        const Address copy = header_of(target);
        if (!is_forwarded(copy)) {
          weak::clear(object);
          ++outcome_.weaks_cleared;
          continue;
        }
        store(object + weak::kTarget, copy);
        if (is_old && heap_.is_young(copy)) weaks_[still_watched++] = object;
      }
    }
    weaks_.truncate(still_watched);
  }

  Heap& heap_;
  Buffer<Address>& work_;
  const Range mature_;
  const Address eden_begin_;
  Buffer<Address>& weaks_;  // those copied, and the old ones whose targets were young
  Range survivors_;
  Address survivors_limit_;
  const bool keeps_weak_targets_ = heap_.sizing.expects_a_major_soon();
  MinorOutcome outcome_;
};

}  // namespace

MinorOutcome collect_young(Heap& heap, size_t survivor_bytes) { return MinorCollection(heap, survivor_bytes).run(); }

}  // namespace kiloton::gc
