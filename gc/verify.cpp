// The heap verifier. It traces on its own, and changes nothing.
//
// Every value that looks like a pointer must lead to a valid header, in the used part of a space, of an object that
// ends within that space and overlaps no other. Every frame must have a layout that fits its run of frames.
// A young pointer in an old slot must be remembered, and a settled frame must hold none.
#include "gc/verify.h"

#include "gc/fatal.h"

namespace kiloton::gc {
namespace {

// What holds a slot, for the report.
struct Holder {
  const char* kind;
  Address address;
  Address tag;  // an object's header, or a frame's return word
};

// The objects met so far in a space where they are packed.
class Occupancy {
 public:
  enum Use : uint8_t { kUnseen, kHeader, kOther };

  explicit Occupancy(Range range) : range(range), words_(range.size() / kWord, kUnseen) {}
  [[nodiscard]] Use& operator[](Address word) const { return words_[(word - range.begin) / kWord]; }

  const Range range;

 private:
  Buffer<Use> words_;
};

class Verifier {
 public:
  Verifier(Heap& heap, const char* when)
      : heap_(heap), when_(when), spaces_{Occupancy(heap.old), Occupancy(heap.survivors), Occupancy(heap.used_eden())} {
    heap.large.for_each_sequence([this](Address sequence) { large_.push(sequence); });
    std::sort(large_.begin(), large_.end());
    large_is_seen_.assign(large_.size(), false);
  }

  void run() {
    if (frontier() < heap_.eden.begin || frontier() > heap_.eden.end || frontier() % kWord != 0) {
      panic("gc-verify, %s: the frontier %#zx is not a word of eden, %#zx to %#zx", when_, frontier(), heap_.eden.begin,
            heap_.eden.end);
    }
    for_each_runtime_root([this](Address slot) {
      check_slot({"runtime's roots", address_of(&kt_state.roots), 0}, slot);
    });
    for (const int which : {KT_STATICS_ROOTS, KT_STATICS_COUNTED}) {
      heap_.layouts.for_each_object(static_range(which),
                                    [this](Address object, const Shape& /*shape*/) { pending_.push(object); });
    }
    check_stack();
    while (!pending_.empty()) check_fields(pending_.pop());
  }

 private:
  [[noreturn]] void fail(const Holder& holder, Address slot, const char* fault) const {
    panic("gc-verify, %s: offset %zu of the %s at %#zx (first word %#zx) holds %#zx, which %s", when_,
          slot - holder.address, holder.kind, holder.address, holder.tag, load(slot), fault);
  }

  void check_stack() {
    heap_.stack.walk([this](Address frame, const KtFrameLayout& layout) {
      check_frame(frame, layout, heap_.stack.frames().end);
      if (frame < heap_.stack.settled_frames()) return true;
      for_each_frame_slot(frame, layout, [&](Address slot) {
        if (heap_.is_young(load(slot)))
          fail({"frame", frame, load(frame)}, slot, "is young, below a settled watermark");
      });
      return true;
    });
  }

  void check_frame(Address frame, const KtFrameLayout& layout, Address run_end) {
    const Holder holder = {"frame", frame, load(frame)};
    if (layout.size < kWord || layout.size % kWord != 0 || layout.size > run_end - frame) {
      fail(holder, frame, "names a layout whose size does not fit the stack");
    }
    for_each_frame_slot(frame, layout, [&](Address slot) {
      if (slot < frame + kWord || slot + kWord > frame + layout.size) {
        fail(holder, frame, "names a layout with a slot outside the frame");
      }
      check_slot(holder, slot);
    });
  }

  void check_fields(Address object) {
    const Shape& shape = heap_.layouts.shape_of(object);
    const Holder holder = {"object", object, header_of(object)};
    if (shape.kind == Kind::Weak) {
      check_value(holder, object + weak::kTarget);
    } else if (shape.kind == Kind::Segment) {
      check_slot(holder, object + segment::kOlder);
      const Range run = segment::frames(object);
      heap_.layouts.for_each_frame(
          run, [&](Address frame, const KtFrameLayout& layout) { check_frame(frame, layout, run.end); });
    } else {
      heap_.layouts.for_each_slot(object, shape, [&](Address slot) { check_slot(holder, slot); });
    }
  }

  void check_slot(const Holder& holder, Address slot) {
    check_value(holder, slot);
    if (heap_.is_young(load(slot)) && heap_.remembered.covers(slot) && !heap_.remembered.contains(slot)) {
      fail(holder, slot, "is young, but the write barrier did not record the slot");
    }
  }

  void check_value(const Holder& holder, Address slot) {
    const Address object = load(slot);
    if (object == 0 || !is_pointer(object)) return;
    const char* fault = find_fault(object);
    if (fault != nullptr) fail(holder, slot, fault);
  }

  // Queues the object if it is sound and new.
  const char* find_fault(Address object) {
    if (object % kWord != 0) return "is not aligned";
    for (const Occupancy& space : spaces_) {
      if (PointsInto(space.range)(object)) return occupy(space, object);
    }
    const Address* large = std::lower_bound(large_.begin(), large_.end(), object);
    const bool is_large = large != large_.end() && *large == object;
    if (!is_large && !is_static(object)) return "points to no object: it is stale or wild";
    if (!heap_.layouts.is_header(header_of(object))) return kNoHeader;
    if (is_large && !std::exchange(large_is_seen_[large - large_.begin()], true)) pending_.push(object);
    return nullptr;
  }

  const char* occupy(const Occupancy& space, Address object) {
    if (space[object + KT_HEADER_OFFSET] == Occupancy::kHeader) return nullptr;
    if (!heap_.layouts.is_header(header_of(object))) return kNoHeader;
    const Shape& shape = heap_.layouts.shape_of(object);
    if (object - shape.prefix() < space.range.begin) return "points to an object that starts before its space";
    if (shape.has_length() && load(object + KT_COUNTER_OFFSET) != 0) return "points to a sequence with a bad prefix";
    const Range extent = shape.extent(object);
    if (extent.size() > space.range.end - extent.begin) return "points to an object that ends beyond its space";
    for (Address word = extent.begin; word < extent.end; word += kWord) {
      if (std::exchange(space[word], Occupancy::kOther) != Occupancy::kUnseen) return "points into another object";
    }
    space[object + KT_HEADER_OFFSET] = Occupancy::kHeader;
    pending_.push(object);
    return nullptr;
  }

  static constexpr const char* kNoHeader = "does not point just past a valid header";

  Heap& heap_;
  const char* when_;
  Occupancy spaces_[3];
  Buffer<Address> large_;
  Buffer<bool> large_is_seen_;
  Buffer<Address> pending_;
};

}  // namespace

void verify(Heap& heap, const char* when) { Verifier(heap, when).run(); }

}  // namespace kiloton::gc
