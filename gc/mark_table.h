// What marking tells compaction about the old space: a bit for every live word, one for every word that points into
// the mature spaces, and a bound for each chunk. The bits lie in eden, which is empty then and already resident.
#pragma once

#include <bit>

#include "gc/bit_instructions.h"
#include "gc/heap.h"

namespace kiloton::gc {

// std::popcount is a library call on baseline x86-64. Compilers turn this into the instruction where there is one.
constexpr size_t count_bits(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56;
}

// Up to two threads mark, each in a lane of its own, so that neither needs an atomic update.
inline constexpr size_t kLanes = 2;

// The bits of 64 words. After marking, the lanes are merged into the first and the second holds the address to which
// the first live word moves, so that one cache line serves a look-up.
struct MarkBlock {
  static constexpr size_t kSpan = 64 * kWord;
  uint64_t lanes[kLanes];
  uint64_t slot_lanes[kLanes];

  [[nodiscard]] uint64_t slots() const { return slot_lanes[0] | slot_lanes[1]; }
  [[nodiscard]] uint64_t bits() const { return lanes[0]; }
  [[nodiscard]] Address destination() const { return lanes[1]; }
  void merge_lanes() { lanes[0] |= lanes[1]; }
  void set_destination(Address address) { lanes[1] = address; }
};

// A view of all blocks, cheap enough to keep in a register.
class MarkBlocks {
 public:
  explicit MarkBlocks(const Memory& memory)
      : biased_(memory.eden.begin - memory.mature.begin / MarkBlock::kSpan * sizeof(MarkBlock)) {}

  MarkBlock& operator[](Address word) const {
    return *pointer_to<MarkBlock>(biased_ + word / MarkBlock::kSpan * sizeof(MarkBlock));
  }
  static unsigned bit_of(Address word) { return word / kWord % 64; }

  [[nodiscard]] bool is_live(Address word) const { return ((*this)[word].bits() >> bit_of(word) & 1) != 0; }

  // The first word from `word` on that is live, or dead; `end` if none is before it.
  template <bool kLive>
  [[nodiscard]] Address find(Address word, Address end) const {
    for (; word < end; word = round_down(word, MarkBlock::kSpan) + MarkBlock::kSpan) {
      const uint64_t bits = (kLive ? (*this)[word].bits() : ~(*this)[word].bits()) >> bit_of(word);
      if (bits != 0) return std::min(word + kWord * std::countr_zero(bits), end);
    }
    return end;
  }

  [[nodiscard]] Address destination_of(Address word) const {
    const MarkBlock& block = (*this)[word];
    return block.destination() + kWord * count_bits(block.bits() & ((uint64_t{1} << bit_of(word)) - 1));
  }

  // The memory of the blocks that cover `range`.
  [[nodiscard]] Range memory_for(Range range) const {
    return {address_of(&(*this)[range.begin]), address_of(&(*this)[range.end + MarkBlock::kSpan - 1])};
  }

 private:
  Address biased_;
};

// The unit in which compaction is divided.
inline constexpr size_t kChunk = 64 * kKiB;

struct MarkTable {
  explicit MarkTable(const Heap& heap)
      : blocks(heap.memory),
        covered{heap.memory.mature.begin, heap.old.end},
        memory(blocks.memory_for({covered.begin, covered.end + 2 * MarkBlock::kSpan})) {
    std::memset(pointer_to(memory.begin), 0, memory.size());
    for (Buffer<Address>& lane : highest_targets) lane.assign(chunk_count(), 0);
  }

  [[nodiscard]] size_t chunk_count() const { return round_up(covered.size(), kChunk) / kChunk; }
  [[nodiscard]] size_t chunk_of(Address word) const { return (word - covered.begin) / kChunk; }
  [[nodiscard]] Address highest_target(size_t chunk) const {
    return std::max(highest_targets[0][chunk], highest_targets[1][chunk]);
  }

  // For the thread that has the lane.
  void note_slot(size_t lane, Address slot) {
    blocks[slot].slot_lanes[lane] |= uint64_t{1} << MarkBlocks::bit_of(slot);
    Address& highest = highest_targets[lane][chunk_of(slot)];
    highest = std::max(highest, load(slot));
  }

  const MarkBlocks blocks;
  const Range covered;
  const Range memory;
  const BitInstructions instructions = {};
  // For each chunk, a bound on the pointers in it. Those of a small object count for the chunk in which it starts.
  Buffer<Address> highest_targets[kLanes];
  Buffer<Address> weaks[kLanes];  // the live ones; both lanes may list the same
};

}  // namespace kiloton::gc
