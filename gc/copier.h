// The copying loop of a minor collection: depth first, driven by a stack of slots that point to young objects.
//
// Depth first puts a child next to its parent, which the program and later marking both profit from. A copied object's
// header is replaced by its new address, which is even where a header is odd. An object far from the last one copied is
// probably not in the cache, so its slot waits in a short queue while it is prefetched.
#pragma once

#include "gc/heap.h"
#include "gc/work_list.h"

namespace kiloton::gc {

constexpr bool is_forwarded(Address header) { return (header & 1) == 0; }

// What one thread has to do, and has done.
class alignas(kCacheLine) Copier {
 public:
  explicit Copier(Heap& heap) : heap_(heap) {}

  void push_if_young(Address slot) {
    if (heap_.is_young(load(slot))) work.push(slot);
  }

  // Copies all that the slots in `work` reach. State is held in locals, as any store might alias a member. `target` has
  //   place(slot, object, bytes), which gives the start of the copy;
  //   passes_on(slot, object), which says whether it has left that object to another thread; and
  //   note_shared(slot, copy), for a slot that turns out to lead to an earlier copy.
  template <typename Target>
  [[gnu::noinline]] void drain(Target& lasting_target) {
    Target target = lasting_target;
    const Shapes shapes = heap_.layouts.shapes();
    const PointsInto is_young = heap_.is_young;
    const Address eden_begin = heap_.eden.begin;
    WorkStack stack(work);
    Delay delay;

    const auto place = [&](Address slot, Address object, size_t bytes) {
      if (object < eden_begin) outcome.aged_again += bytes;
      return target.place(slot, object, bytes);
    };

    for (Address previous = 0;;) {
      Address slot = 0;
      if (stack.empty()) {
        if ((slot = delay.take()) == 0) break;
      } else if (slot = stack.pop(); target.passes_on(slot, load(slot))) {
        continue;
      } else if (!are_near(load(slot), previous)) {
        prefetch_object(load(slot));
        if ((slot = delay.exchange(slot)) == 0) continue;
      }
      Address object = load(slot);
      for (;;) {
        const Address header = header_of(object);
        if (is_forwarded(header)) {
          store(slot, header);
          target.note_shared(slot, header);
          break;
        }
        previous = object;
        prefetch_neighbours(object);
        const Shape& shape = shapes[header];
        if (shape.kind != Kind::Normal || !stack.has_room(shape.pointer_count)) [[unlikely]] {
          const Address start = place(slot, object, shape.total_bytes(object));
          stack.with_buffer([&] { copy_any(slot, object, shape, start); });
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
          stack.push_if(is_young(child), copy + offset);
        }
        slot = copy + first;
        object = load(object + first);
        if (!is_young(object)) break;
        if (!are_near(object, previous)) {
          stack.push_if(true, slot);
          break;
        }
        if (target.passes_on(slot, object)) break;
      }
    }
    lasting_target = target;
  }

  Buffer<Address> work;
  Buffer<Address> weaks;  // those copied whose targets may die
  MinorOutcome outcome;   // only the counts that go with single objects

 private:
  static constexpr bool are_near(Address a, Address b) {
    constexpr size_t kReach = 512;
    return a - b + kReach <= 2 * kReach;
  }

  // Children are allocated before their parents, so what the copy wants next usually lies a little way back.
  static void prefetch_neighbours(Address object) {
    prefetch(object - 128);
    prefetch(object - 256);
    prefetch(object - 512);
  }

  // Most objects take two moves, which may overlap, and no loop. Reading past the end would wait for the store that
  // forwarded the parent, so only an object with no fields does that.
  static void copy_small(Address to, Address from, size_t bytes) {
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
      keeps_weak_targets_ ? push_if_young(copy + weak::kTarget) : weaks.push(copy);
      if (heap_.memory.mature.contains(start)) ++outcome.weaks_promoted;
    } else if (shape.kind == Kind::Sequence && shape.pointer_count == 0) {
      outcome.plain += minus_or_zero(extent.size(), kLongestInlineCopy);
    } else {
      const size_t first = work.size();
      heap_.layouts.for_each_slot(copy, shape, [this](Address field) { push_if_young(field); });
      std::reverse(work.begin() + first, work.end());
    }
  }

  Heap& heap_;
  const bool keeps_weak_targets_ = heap_.sizing.expects_a_major_soon();
};

}  // namespace kiloton::gc
