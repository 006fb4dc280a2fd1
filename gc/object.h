// The size of each object, and where its pointers are. An object's address is that of its first field, and its start
// is that of its prefix.
#pragma once

#include <bit>

#include "abi/program.h"
#include "gc/address.h"
#include "gc/buffer.h"
#include "gc/frame_table.h"

namespace kiloton::gc {

// What a root or pointer field holds when it holds nothing. Zero serves too: it lies in no space.
inline constexpr Address kNothing = KT_FILLER;

constexpr Address header_for(size_t type_index) { return 2 * type_index + 1; }
constexpr bool is_pointer(Address value) { return (value & KT_POINTER_TAG_MASK) == 0; }
inline Address header_of(Address object) { return load(object + KT_HEADER_OFFSET); }
inline void set_header(Address object, Address header) { store(object + KT_HEADER_OFFSET, header); }
inline size_t length_of(Address sequence) { return load(sequence + KT_LENGTH_OFFSET); }

// A header is odd and a sequence's counter is zero, so the first word tells which prefix this is.
inline Address object_starting_at(Address start) {
  return start + ((load(start) & 1) != 0 ? KT_NORMAL_PREFIX : KT_SEQUENCE_PREFIX);
}

inline Address initialize_sequence(Address start, Address header, size_t length) {
  const Address sequence = start + KT_SEQUENCE_PREFIX;
  store(sequence + KT_COUNTER_OFFSET, 0);
  store(sequence + KT_LENGTH_OFFSET, length);
  set_header(sequence, header);
  return sequence;
}

// A thread is a normal object. While it is paused it holds its frames and the bytes that it needs to resume.
namespace thread {
inline constexpr size_t kBytesNeeded = 0;
inline constexpr size_t kFrames = 8;
inline constexpr size_t kSize = KT_NORMAL_PREFIX + 16;
}  // namespace thread

// A weak is a normal object in which a trace sees no pointer.
namespace weak {
inline constexpr size_t kUnused = 0;
inline constexpr size_t kTarget = KT_WEAK_TARGET_OFFSET;
inline constexpr size_t kSize = KT_NORMAL_PREFIX + 16;

inline void clear(Address weak) {
  set_header(weak, header_for(KT_TYPE_DEAD_WEAK));
  store(weak + kTarget, kNothing);
}
}  // namespace weak

// A segment is an immutable run of frames in the heap. It is laid out as a sequence of bytes.
namespace segment {
inline constexpr size_t kOlder = offsetof(KtSegment, older);  // the segment of the frames that called these
inline constexpr size_t kFrames = offsetof(KtSegment, frames);
inline constexpr size_t kOverhead = KT_SEQUENCE_PREFIX + kFrames + kWord;

inline Range frames(Address segment) { return {segment + kFrames, segment + length_of(segment) - kWord}; }
inline void mark_end(Address segment) { store(frames(segment).end, address_of(kt_program.segment_end)); }
}  // namespace segment

enum class Kind : uint8_t { Normal, Weak, Sequence, Segment };

struct Shape {
  uint32_t size;  // of a whole normal object or weak, or of one element
  uint32_t plain_bytes;
  uint32_t pointer_count;
  Kind kind;
  bool has_identity;
  uint16_t word_mask = 0;  // a bit for each word, if it is a small normal object with few pointers

  static constexpr uint32_t kFewPointers = 3;

  [[nodiscard]] bool has_length() const { return kind >= Kind::Sequence; }
  [[nodiscard]] size_t prefix() const { return has_length() ? KT_SEQUENCE_PREFIX : KT_NORMAL_PREFIX; }
  [[nodiscard]] size_t field_bytes(Address object) const {
    return has_length() ? length_of(object) * size : plain_bytes + kWord * pointer_count;
  }
  [[nodiscard]] size_t total_bytes(Address object) const {
    return has_length() ? KT_SEQUENCE_PREFIX + round_up(length_of(object) * size, kWord) : size;
  }
  [[nodiscard]] Range extent(Address object) const {
    return {object - prefix(), object - prefix() + total_bytes(object)};
  }
};
static_assert(sizeof(Shape) == 16);

// A view of all shapes, cheap enough to keep in a register.
class Shapes {
 public:
  explicit Shapes(const Shape* table) : biased_(address_of(table) - sizeof(Shape) / 2) {}
  const Shape& operator[](Address header) const { return *pointer_to<Shape>(biased_ + header * (sizeof(Shape) / 2)); }

 private:
  Address biased_;
};

// Visits the pointer slots of a normal object or of one element.
template <typename Visit>
void for_each_field_slot(Address fields, const Shape& shape, Visit&& visit) {
  Address slot = fields + shape.plain_bytes;
  for (uint32_t left = shape.pointer_count; left != 0; --left, slot += kWord) visit(slot);
}

// Visits the pointer slots of the whole elements in `elements`.
template <typename Visit>
void for_each_element_slot(Range elements, const Shape shape, Visit&& visit) {
  if (shape.pointer_count == 0) return;
  if (shape.plain_bytes == 0) {
    for (Address slot = elements.begin; slot < elements.end; slot += kWord) visit(slot);
  } else {
    for (Address element = elements.begin; element < elements.end; element += shape.size) {
      for_each_field_slot(element, shape, visit);
    }
  }
}

// Some whole elements of a sequence: the unit in which work on a long one is divided.
struct Slice {
  Range elements;
  const Shape* shape;

  // Splits off about `bytes` from the front, and at least one element.
  Slice take(size_t bytes) {
    const Address begin = elements.begin;
    elements.begin = std::min(elements.end, begin + (bytes / shape->size + 1) * shape->size);
    return {{begin, elements.begin}, shape};
  }
};

class Layouts {
 public:
  explicit Layouts(const KtProgram& program);

  [[nodiscard]] Shapes shapes() const { return Shapes(table_.begin()); }
  [[nodiscard]] const Shape& shape_of(Address object) const { return shapes()[header_of(object)]; }
  [[nodiscard]] bool is_header(Address word) const { return (word & 1) != 0 && word / 2 < table_.size(); }
  FrameTable& frames() { return frames_; }

  // Calls visit(frame, layout) for each of a run of frames that holds no stack barrier.
  template <typename Visit>
  void for_each_frame(Range run, Visit&& visit) {
    FrameReader reader(frames_);
    for (Address frame = run.begin; frame < run.end;) {
      const KtFrameLayout& layout = reader.layout(load(frame));
      visit(frame, layout);
      frame += layout.size;
    }
  }

  // Visits the address of each strong pointer slot.
  template <typename Visit>
  void for_each_slot(Address object, const Shape& shape, Visit&& visit) {
    if (!shape.has_length()) {
      for_each_field_slot(object, shape, visit);
    } else if (shape.kind == Kind::Sequence) {
      for_each_element_slot({object, object + shape.field_bytes(object)}, shape, visit);
    } else {
      visit(object + segment::kOlder);
      for_each_frame(segment::frames(object),
                     [&](Address frame, const KtFrameLayout& layout) { for_each_frame_slot(frame, layout, visit); });
    }
  }

  // Calls visit(object, shape) for each of the objects that are packed in `range`.
  template <typename Visit>
  void for_each_object(Range range, Visit&& visit) const {
    for (Address start = range.begin; start < range.end;) {
      const Address object = object_starting_at(start);
      const Shape& shape = shape_of(object);
      start += shape.total_bytes(object);
      visit(object, shape);
    }
  }

 private:
  Buffer<Shape> table_;
  FrameTable frames_;
};

inline Range static_range(int which) {
  return {address_of(kt_program.statics[which].begin), address_of(kt_program.statics[which].end)};
}

// Tells whether a value points to an object in a range, with one comparison: the rotation makes any tagged value huge.
// It goes by the header's address, since an object with no fields may lie at the very end.
class PointsInto {
 public:
  explicit PointsInto(Range range) : first_(range.begin - KT_HEADER_OFFSET), quarters_(range.size() / 4) {}
  bool operator()(Address value) const { return std::rotr(value - first_, 2) < quarters_; }

 private:
  Address first_;
  size_t quarters_;
};

inline bool is_static(Address object) {
  for (int which = 0; which < KT_STATICS_COUNT; ++which) {
    if (PointsInto(static_range(which))(object)) return true;
  }
  return false;
}

}  // namespace kiloton::gc
