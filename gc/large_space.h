// Large sequences. They are old from birth and never move. The space grows down, and reuses holes first.
#pragma once

#include <atomic>

#include "gc/buffer.h"
#include "gc/object.h"

namespace kiloton::gc {

class LargeSpace {
 public:
  explicit LargeSpace(Address end) : extent_{end, end}, untouched_end_(end) {}

  struct Block {
    Address start = 0;  // zero if there was no room
    Range dirty;        // the part that may not be zero
  };
  // Finds `bytes` for a sequence and its prefix, above `floor`.
  Block allocate(size_t bytes, Address floor);

  // Returns whether the sequence was unmarked. Several threads may mark at once.
  static bool mark(Address sequence) { return flag(sequence).exchange(1, std::memory_order_relaxed) == 0; }
  static bool is_marked(Address sequence) { return flag(sequence).load(std::memory_order_relaxed) != 0; }

  // Frees the sequences that are not marked, and unmarks the rest.
  void sweep();

  // Releases free memory, but for `kept` bytes of what will be used next. What lies below `floor` is not ours.
  void trim(size_t kept, Address floor);

  template <typename Visit>
  void for_each_sequence(Visit&& visit) const {
    for (const Range& block : blocks_) visit(block.begin + kFieldsOffset);
  }

  [[nodiscard]] Range extent() const { return extent_; }
  [[nodiscard]] size_t used() const { return used_; }
  // What is left of the free memory that `trim` kept.
  [[nodiscard]] size_t spare() const { return spare_; }

 private:
  // A block holds the mark, padding, the sequence's prefix, and then the fields on a cache line of their own.
  static constexpr size_t kFieldsOffset = 64;

  static std::atomic_ref<uint64_t> flag(Address sequence) {
    return std::atomic_ref(*pointer_to<uint64_t>(sequence - kFieldsOffset));
  }

  Address take_from_hole(size_t size);

  Range extent_;
  Address untouched_end_;  // below this, memory reads as zero unless the old space has reached it
  Buffer<Range> blocks_;
  Buffer<Range> holes_;  // highest first
  size_t next_hole_ = 0;
  size_t used_ = 0;
  size_t spare_ = 0;
  Address spare_begin_ = 0;  // free memory below this was released
};

}  // namespace kiloton::gc
