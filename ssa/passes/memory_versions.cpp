#include "ssa/passes/memory_versions.h"

#include <bit>

namespace kiloton::ssa {

std::vector<RegionSet> loop_writes(const Module& module, const Function& function, const Loops& loops) {
  std::vector<RegionSet> written(loops.all().size(), 0);
  for (const BlockId block : loops.order()) {
    if (loops.of(block) != kNone) written[loops.of(block)] |= writes(module, function, function.blocks[block]);
  }
  for (LoopId loop = 0; loop < written.size(); ++loop) {
    if (loops[loop].parent != kNone) written[loops[loop].parent] |= written[loop];
  }
  return written;
}

void MemoryVersions::enter(std::span<const EdgeRef> arrivals, RegionSet also_written) {
  current_ = arrivals.empty() ? 0 : at_exit_[arrivals[0].from];
  shared_ = true;
  for (const EdgeRef arrival : arrivals) {
    const std::uint32_t other = at_exit_[arrival.from];
    if (other == current_) continue;
    for (unsigned bit = 0; bit < kRegionBits; ++bit) {
      also_written |= static_cast<RegionSet>(states_[other][bit] != states_[current_][bit]) << bit;
    }
  }
  write(also_written);
}

void MemoryVersions::write(RegionSet regions) {
  if (regions == 0) return;
  if (shared_) {
    states_.push_back(states_[current_]);
    current_ = static_cast<std::uint32_t>(states_.size() - 1);
    shared_ = false;
  }
  ++clock_;
  for (; regions != 0; regions &= regions - 1) states_[current_][std::countr_zero(regions)] = clock_;
}

void MemoryVersions::leave(BlockId block) { at_exit_[block] = current_; }

std::uint32_t MemoryVersions::version(RegionSet region) const {
  return region == 0 ? 0 : states_[current_][std::countr_zero(region)];
}

}  // namespace kiloton::ssa
