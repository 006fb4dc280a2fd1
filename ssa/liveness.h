#pragma once

#include <utility>
#include <vector>

#include "ssa/cfg.h"

namespace kiloton::ssa {

/// For each block, the values that are live on entry, in ascending order, without its own parameters or any value that
/// floats. Time and memory are linear in the size of the answer.
std::vector<std::vector<Value>> live_on_entry(const Function& function, const Cfg& cfg);

/// The same, given each value's block and the uses outside that block.
std::vector<std::vector<Value>> live_on_entry(const Cfg& cfg, const std::vector<BlockId>& defined_in,
                                              std::vector<std::pair<Value, BlockId>> distant_uses);

}  // namespace kiloton::ssa
