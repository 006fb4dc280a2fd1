#pragma once

#include <span>
#include <vector>

#include "native/target.h"

namespace kiloton::native {

/// Counts instructions up to a value's next use.
using Distance = std::uint32_t;
/// What a call, a loop's exit or a turn into cold code adds. A value that is this far away is not worth a load.
inline constexpr Distance kFar = 1U << 12U;
inline constexpr Distance kNever = UINT32_MAX;

struct LiveValue {
  Value value;
  Distance distance;
};

/// What the warm blocks of a loop ask of the registers.
struct LoopDemands {
  ByClass<int> pressure = {0, 0};  // the most values live at once
  RegSet clobbered = 0;
};

class NextUses {
 public:
  explicit NextUses(const Code& code);

  /// By ascending value. Includes the parameters that are used, unless an instruction defines them.
  std::span<const LiveValue> on_entry(BlockId block) const { return on_entry_[block]; }
  /// kNever if the value is not live there.
  Distance on_entry(BlockId block, Value value) const;
  /// Measured from the end of the block. A value may come more than once.
  void on_exit(BlockId block, std::vector<LiveValue>& live) const;
  const LoopDemands& demands(ssa::LoopId loop) const { return demands_[loop]; }
  /// The block that defines a value.
  BlockId home(Value value) const { return home_[value]; }

 private:
  void find_live_values();
  void measure(BlockId block, std::vector<Distance>& next, std::vector<LiveValue>& scratch);

  const Code& code_;
  std::vector<BlockId> home_;
  std::vector<std::vector<LiveValue>> on_entry_;
  std::vector<LoopDemands> demands_;
};

}  // namespace kiloton::native
