// Both walks set a bit in the header of each object that they meet, and restore all headers when they end.
//
// Sharing visits children before parents, so an object's pointers are already canonical when it is looked up, and
// equality is equality of bytes. The header of a duplicate is replaced by the address of its canonical twin.
#include "gc/share.h"

#include <bit>

namespace kiloton::gc {
namespace {

constexpr Address kVisited = Address{1} << 63;

class Walk {
 public:
  explicit Walk(Heap& heap)
      : layouts_(heap.layouts),
        in_heap_({heap.memory.mature.begin, heap.memory.young.end}),
        is_counted_static_(static_range(KT_STATICS_COUNTED)) {}
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    for (const Address object : visited_) {
      const Address header = header_of(object);
      set_header(object, ((header & 1) == 0 ? header_of(header) : header) & ~kVisited);
    }
  }

  [[nodiscard]] bool concerns(Address value) const { return in_heap_(value) || is_counted_static_(value); }

  // Returns whether this is the first time that the object is met.
  bool enter(Address object) {
    const Address header = header_of(object);
    if ((header & 1) == 0 || (header & kVisited) != 0) return false;
    visited_.push(object);
    set_header(object, header | kVisited);
    return true;
  }

  [[nodiscard]] const Shape& shape_of(Address object) const { return layouts_.shapes()[header_of(object) & ~kVisited]; }

  template <typename Visit>
  void for_each_slot(Address object, Visit&& visit) {
    layouts_.for_each_slot(object, shape_of(object), visit);
  }

 private:
  Layouts& layouts_;
  PointsInto in_heap_;
  PointsInto is_counted_static_;
  Buffer<Address> visited_;
};

// A set of objects, by their contents.
class CanonicalObjects {
 public:
  // Returns the object's twin, or adds the object and returns it.
  Address intern(Address object, size_t bytes) {
    if (4 * count_ >= 3 * entries_.size()) grow();
    const uint64_t hash = hash_of(object, bytes);
    Entry& entry = probe(hash, [&](Address other) {
      return header_of(other) == header_of(object) && have_equal_fields(object, other, bytes);
    });
    if (entry.object == 0) {
      entry = {object, hash >> kAddressBits};
      ++count_;
    }
    return entry.object;
  }

  explicit CanonicalObjects(const Walk& walk) : walk_(walk) {}

 private:
  static constexpr unsigned kAddressBits = 48;  // Linux gives no higher address unless asked

  struct Entry {
    Address object : kAddressBits;
    uint64_t top_of_hash : 64 - kAddressBits;
  };

  static uint64_t hash_of(Address object, size_t bytes) {
    const auto mix = [](uint64_t hash, uint64_t word) { return std::rotl((hash ^ word) * 0x9E3779B97F4A7C15, 32); };
    uint64_t hash = mix(bytes, header_of(object));
    const size_t whole = round_down(bytes, kWord);
    for (size_t offset = 0; offset < whole; offset += kWord) hash = mix(hash, load(object + offset));
    uint64_t rest = 0;
    std::memcpy(&rest, pointer_to(object + whole), bytes - whole);
    return mix(hash, rest);
  }

  [[nodiscard]] bool have_equal_fields(Address a, Address b, size_t bytes) const {
    const bool lengths_agree = !walk_.shape_of(a).has_length() || length_of(a) == length_of(b);
    return lengths_agree && std::memcmp(pointer_to(a), pointer_to(b), bytes) == 0;
  }

  template <typename Matches>
  Entry& probe(uint64_t hash, Matches&& matches) {
    for (size_t index = hash;; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      if (entry.object == 0 || (entry.top_of_hash == hash >> kAddressBits && matches(entry.object))) return entry;
    }
  }

  void grow() {
    Buffer<Entry> earlier(std::max<size_t>(2 * entries_.size(), 64), {});
    earlier.swap(entries_);
    for (const Entry& entry : earlier) {
      if (entry.object == 0) continue;
      const uint64_t hash = hash_of(entry.object, walk_.shape_of(entry.object).field_bytes(entry.object));
      probe(hash, [](Address /*other*/) { return false; }) = entry;
    }
  }

  const Walk& walk_;
  Buffer<Entry> entries_;
  size_t count_ = 0;
};

class Sharing {
 public:
  explicit Sharing(Heap& heap) : statistics_(heap.statistics), walk_(heap), canonical_(walk_) {}

  void share_from(Address slot) {
    push(slot);
    while (!pending_.empty()) {
      const Address object = pending_.pop();
      if (!is_pointer(object)) {
        finish(object - kChildrenDone);
      } else if (walk_.enter(object)) {
        pending_.push(object + kChildrenDone);
        walk_.for_each_slot(object, [this](Address child_slot) { push(child_slot); });
      }
    }
    redirect(slot);
  }

 private:
  static constexpr Address kChildrenDone = 1;

  void push(Address slot) {
    if (walk_.concerns(load(slot))) pending_.push(load(slot));
  }

  void redirect(Address slot) {
    const Address object = load(slot);
    if (walk_.concerns(object) && (header_of(object) & 1) == 0) store(slot, header_of(object));
  }

  void finish(Address object) {
    walk_.for_each_slot(object, [this](Address slot) { redirect(slot); });
    const Shape& shape = walk_.shape_of(object);
    if (shape.has_identity) return;
    const Address twin = canonical_.intern(object, shape.field_bytes(object));
    if (twin == object) return;
    statistics_.bytes_shared += shape.total_bytes(object);
    set_header(object, twin);
  }

  Statistics& statistics_;
  Walk walk_;
  CanonicalObjects canonical_;
  Buffer<Address> pending_;
};

}  // namespace

size_t reachable_bytes(Heap& heap, std::span<const Address> values) {
  Walk walk(heap);
  Buffer<Address> pending;
  const auto reach = [&](Address value) {
    if (walk.concerns(value) && walk.enter(value)) pending.push(value);
  };
  for (const Address value : values) reach(value);
  size_t bytes = 0;
  while (!pending.empty()) {
    const Address object = pending.pop();
    const Shape& shape = walk.shape_of(object);
    bytes += shape.prefix() + round_up(shape.field_bytes(object), kt_program.alignment);
    walk.for_each_slot(object, [&](Address slot) { reach(load(slot)); });
  }
  return bytes;
}

size_t all_reachable_bytes(Heap& heap) {
  Buffer<Address> values;
  heap.for_each_root_slot([&](Address slot) { values.push(load(slot)); });
  heap.layouts.for_each_object(static_range(KT_STATICS_COUNTED),
                               [&](Address object, const Shape& /*shape*/) { values.push(object); });
  return heap.stack.frames().size() + reachable_bytes(heap, values);
}

void share(Heap& heap, Address value) { Sharing(heap).share_from(address_of(&value)); }

void share_everything(Heap& heap) {
  heap.static_slots();  // listing them reads headers, which the walk is about to change
  Sharing sharing(heap);
  heap.for_each_root_slot([&](Address slot) { sharing.share_from(slot); });
}

}  // namespace kiloton::gc
