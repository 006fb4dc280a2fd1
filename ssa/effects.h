#pragma once

// What instructions read and write, as sets of regions.

#include "ssa/module.h"

namespace kiloton::ssa {

/// The rounding mode takes the bit of the immutable region, which no one writes.
inline constexpr RegionSet kRoundingMode = RegionSet{1} << kImmutableRegion;
inline constexpr unsigned kRegionBits = 64;

constexpr RegionSet region_bit(std::uint32_t region) {
  if (region == kImmutableRegion) return 0;
  if (region < kFirstMutableRegion) return RegionSet{1} << region;
  return RegionSet{1} << (kFirstMutableRegion + (region - kFirstMutableRegion) % (kRegionBits - kFirstMutableRegion));
}

/// The one region, if any, on which an instruction's value depends.
constexpr RegionSet reads(const Inst& inst) {
  if (inst.op == Op::Load) return region_bit(inst.aux);
  return has(inst.op, kRounds) ? kRoundingMode : 0;
}

inline bool is_header(const Inst& inst) {
  return inst.op == Op::Load && inst.aux == kImmutableRegion && inst.scale == 0 && inst.imm == KT_HEADER_OFFSET;
}

inline bool is_length(const Inst& inst) {
  return inst.op == Op::Load && inst.aux == kImmutableRegion && inst.scale == 0 && inst.imm == KT_LENGTH_OFFSET;
}

RegionSet writes(const Module& module, const Inst& inst);
RegionSet writes(const Module& module, const Function& function, const Block& block);

/// Whether `call` is of GC_sequenceAllocate (state, unused, length, header).
bool allocates_sequence(const Module& module, const Inst& call);
inline constexpr std::size_t kSequenceLengthArgument = 2;
inline constexpr std::size_t kSequenceHeaderArgument = 3;

}  // namespace kiloton::ssa
