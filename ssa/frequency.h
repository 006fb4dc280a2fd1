#pragma once

#include <vector>

#include "ssa/cfg.h"

namespace kiloton::ssa {

/// How often a block's edges were taken in training, or zero unless each has a count.
float measured_runs(const Block& block);

/// How often each block runs for one entry to its function: by training where there was some, and otherwise by guess.
class Frequencies {
 public:
  Frequencies(const Function& function, const Flow& flow);

  float of(BlockId block) const { return frequency_[block]; }
  float of(EdgeRef edge) const { return flow_[first_edge_[edge.from] + edge.index]; }
  /// Reached only by way of an overflow, an unlikely edge, or a turn towards certain failure.
  bool is_cold(BlockId block) const { return cold_[block]; }

 private:
  std::vector<float> frequency_;
  std::vector<std::uint32_t> first_edge_;
  std::vector<float> flow_;
  std::vector<bool> cold_;
};

}  // namespace kiloton::ssa
