#pragma once

#include <array>
#include <span>
#include <vector>

#include "ssa/cfg.h"
#include "ssa/effects.h"

namespace kiloton::ssa {

/// What each loop may write.
std::vector<RegionSet> loop_writes(const Module& module, const Function& function, const Loops& loops);

/// Numbers the states of each region during a forward walk, so that two loads with one number see the same memory.
/// Numbers rise with the walk: if a region's is at most an earlier `now()`, it has not changed since.
class MemoryVersions {
 public:
  explicit MemoryVersions(std::size_t blocks) : at_exit_(blocks, 0), states_(1) {}

  /// Starts a block that follows `arrivals`, which must be done. Back edges may bring changes to `also_written`.
  void enter(std::span<const EdgeRef> arrivals, RegionSet also_written);
  void write(RegionSet regions);
  void leave(BlockId block);

  /// `region` has one bit, or none.
  std::uint32_t version(RegionSet region) const;
  std::uint32_t now() const { return clock_; }

 private:
  using State = std::array<std::uint32_t, kRegionBits>;

  std::vector<std::uint32_t> at_exit_;
  std::vector<State> states_;  // blocks that write nothing share one
  std::uint32_t current_ = 0;
  bool shared_ = true;
  std::uint32_t clock_ = 0;
};

}  // namespace kiloton::ssa
