// The slots of old and large objects that may hold young pointers: a bit for each slot, and a list of the words of
// bits that are not zero. So it holds no duplicate, cannot overflow, and is read in time proportional to its size.
#pragma once

#include <bit>
#include <span>

#include "gc/memory.h"

namespace kiloton::gc {

class RememberedSet {
 public:
  RememberedSet(const Memory& memory, size_t slot_alignment)
      : covered_(memory.mature),
        slot_shift_(std::countr_zero(slot_alignment)),
        bits_(pointer_to<uint64_t>(memory.remembered_bits.begin)),
        list_(pointer_to<uint32_t>(memory.remembered_list.begin)) {}

  [[nodiscard]] bool covers(Address slot) const { return covered_.contains(slot); }

  void add(Address slot) {
    const size_t index = index_of(slot);
    const uint64_t word = bits_[index / 64];
    if (word == 0) list_[listed_++] = index / 64;
    bits_[index / 64] = word | uint64_t{1} << index % 64;
  }

  [[nodiscard]] bool contains(Address slot) const {
    const size_t index = index_of(slot);
    return (bits_[index / 64] >> index % 64 & 1) != 0;
  }

  // Visits each slot and forgets it. `visit` must add none.
  template <typename Visit>
  void drain(Visit&& visit) {
    for (const size_t word_index : std::span(list_, listed_)) {
      for (uint64_t word = bits_[word_index]; word != 0; word &= word - 1) {
        visit(covered_.begin + ((64 * word_index + std::countr_zero(word)) << slot_shift_));
      }
      bits_[word_index] = 0;
    }
    listed_ = 0;
  }

  // Releases the pages that describe `range`. The set must be empty.
  void release(Range range) const {
    release_pages({address_of(bits_ + index_of(range.begin) / 64), address_of(bits_ + index_of(range.end) / 64)});
  }

 private:
  [[nodiscard]] size_t index_of(Address slot) const { return (slot - covered_.begin) >> slot_shift_; }

  Range covered_;
  int slot_shift_;
  uint64_t* bits_;
  uint32_t* list_;
  size_t listed_ = 0;
};

}  // namespace kiloton::gc
