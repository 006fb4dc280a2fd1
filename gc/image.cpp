// An image is a header, the old space, the mutable statics, each large sequence after its extent, and a checksum.
// Addresses are written as they are, and the reader shifts each by the distance that its space has moved.
#include "gc/image.h"

#include <bit>

#include "gc/collector.h"

namespace kiloton::gc {
namespace {

constexpr std::array<char, 16> kSignature = {"Kiloton world 1"};
constexpr int kSavedStatics[] = {KT_STATICS_MUTABLE, KT_STATICS_ROOTS, KT_STATICS_COUNTED};

struct Header {
  std::array<char, 16> signature;
  uint64_t fingerprint;
  Address program;
  Range old;
  uint64_t large_count;
  uint64_t note;
  KtRoots roots;
};

// Each step is one to one, so a change to any single word changes the sum.
class Checksum {
 public:
  void add(uint64_t word) { value_ = std::rotl((value_ ^ word) * 0x9E3779B97F4A7C15, 29); }
  void add(Range words) {
    for (Address word = words.begin; word < words.end; word += kWord) add(load(word));
  }
  [[nodiscard]] uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 1;
};

// The same program linked with other C code has the same magic, but its code and data lie at other distances.
uint64_t fingerprint() {
  Checksum sum;
  sum.add(kt_program.magic);
  const auto add_place = [&](const void* place) { sum.add(address_of(place) - address_of(&kt_program)); };
  add_place(kt_program.start);
  add_place(kt_program.stack_barrier);
  for (const KtRange& range : kt_program.statics) {
    if (range.begin != range.end) add_place(range.begin);
    sum.add(range.end - range.begin);
  }
  return sum.value();
}

template <typename T>
Range bytes_of(const T& value) {
  return {address_of(&value), address_of(&value) + sizeof value};
}

class Reader {
 public:
  Reader(Heap& heap, const Header& header, Address body)
      : heap_(heap), header_(header), next_(body), program_shift_(address_of(&kt_program) - header.program) {}

  void run() {
    if (!heap_.sizing.fits(header_.old.size())) die_of_full_heap(heap_, header_.old.size());
    heap_.old.end += header_.old.size();
    heap_.old_touched_end = heap_.old.end;
    read(heap_.old);
    for (const int which : kSavedStatics) read(static_range(which));
    for (uint64_t left = header_.large_count; left != 0; --left) read_large_sequence();
    std::sort(large_.begin(), large_.end(), [](const Move& a, const Move& b) { return a.from < b.from; });

    kt_state.roots = header_.roots;
    for_each_runtime_root([this](Address slot) { relocate_slot(slot); });
    const auto relocate = [this](Address object, const Shape& shape) { relocate_object(object, shape); };
    heap_.layouts.for_each_object(heap_.old, relocate);
    for (const int which : kSavedStatics) heap_.layouts.for_each_object(static_range(which), relocate);
    for (const Move& move : large_) relocate(move.to, heap_.layouts.shape_of(move.to));
    heap_.sizing.after_major(heap_.mature_bytes());
  }

 private:
  struct Move {
    Address from;
    Address to;
  };

  void read(Range destination) {
    if (destination.size() != 0) move_bytes(destination.begin, next_, destination.size());
    next_ += destination.size();
  }

  void read_large_sequence() {
    Range extent;
    read(bytes_of(extent));
    const Address start =
        heap_.sizing.fits(heap_.mature_bytes() + extent.size()) ? place_large(heap_, extent.size(), false) : 0;
    if (start == 0) die_of_full_heap(heap_, extent.size());
    read({start, start + extent.size()});
    large_.push({extent.begin + KT_SEQUENCE_PREFIX, start + KT_SEQUENCE_PREFIX});
  }

  [[nodiscard]] Address relocated(Address value) const {
    if (value == 0 || !is_pointer(value)) return value;
    if (PointsInto(header_.old)(value)) return value - header_.old.begin + heap_.old.begin;
    const Move* move =
        std::partition_point(large_.begin(), large_.end(), [&](const Move& m) { return m.from < value; });
    return move != large_.end() && move->from == value ? move->to : value + program_shift_;
  }

  void relocate_slot(Address slot) const { store(slot, relocated(load(slot))); }

  void relocate_object(Address object, const Shape& shape) {
    if (shape.kind == Kind::Weak) {
      relocate_slot(object + weak::kTarget);
    } else if (shape.kind == Kind::Segment) {
      segment::mark_end(object);
      const Range run = segment::frames(object);
      for (Address frame = run.begin; frame < run.end; frame += heap_.layouts.frames().find(load(frame)).size) {
        store(frame, load(frame) + program_shift_);
      }
    }
    heap_.layouts.for_each_slot(object, shape, [this](Address slot) { relocate_slot(slot); });
  }

  Heap& heap_;
  const Header& header_;
  Address next_;
  Address program_shift_;
  Buffer<Move> large_;
};

}  // namespace

void write_image(Heap& heap, uint64_t note, std::FILE* file) {
  Checksum sum;
  const auto write = [&](Range words) {
    sum.add(words);
    if (words.size() != 0) std::fwrite(pointer_to(words.begin), 1, words.size(), file);
  };
  Header header = {kSignature, fingerprint(), address_of(&kt_program), heap.old, 0, note, kt_state.roots};
  heap.large.for_each_sequence([&](Address /*sequence*/) { ++header.large_count; });
  write(bytes_of(header));
  write(heap.old);
  for (const int which : kSavedStatics) write(static_range(which));
  heap.large.for_each_sequence([&](Address sequence) {
    const Range extent = heap.layouts.shape_of(sequence).extent(sequence);
    write(bytes_of(extent));
    write(extent);
  });
  const uint64_t total = sum.value();
  write(bytes_of(total));
}

ImageFault read_image(Heap& heap, std::span<const char> bytes, uint64_t& note) {
  if (bytes.size() < kSignature.size() || !std::equal(kSignature.begin(), kSignature.end(), bytes.begin())) {
    return ImageFault::NotAnImage;
  }
  if (bytes.size() < sizeof(Header) + kWord || bytes.size() % kWord != 0) return ImageFault::Damaged;
  const Range content = {address_of(bytes.data()), address_of(bytes.data()) + bytes.size() - kWord};
  Checksum sum;
  sum.add(content);
  if (sum.value() != load(content.end)) return ImageFault::Damaged;

  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.fingerprint != fingerprint()) return ImageFault::OtherExecutable;
  Reader(heap, header, content.begin + sizeof header).run();
  note = header.note;
  return ImageFault::None;
}

}  // namespace kiloton::gc
