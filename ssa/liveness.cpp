// One value at a time, walks back from each use to the definition. SSA form needs no fixed point.

#include "ssa/liveness.h"

#include <algorithm>
#include <utility>

namespace kiloton::ssa {

std::vector<std::vector<Value>> live_on_entry(const Function& function, const Cfg& cfg) {
  const std::vector<BlockId> defined_in = defining_blocks(function);
  std::vector<std::pair<Value, BlockId>> distant_uses;
  for (const BlockId block : cfg.order()) {
    for_each_use(function, block, [&](Value value) {
      if (defined_in[value] != block && !has(function[value].op, kFloating)) distant_uses.emplace_back(value, block);
    });
  }
  return live_on_entry(cfg, defined_in, std::move(distant_uses));
}

std::vector<std::vector<Value>> live_on_entry(const Cfg& cfg, const std::vector<BlockId>& defined_in,
                                              std::vector<std::pair<Value, BlockId>> distant_uses) {
  std::sort(distant_uses.begin(), distant_uses.end());
  std::vector<std::vector<Value>> live(cfg.size());
  std::vector<BlockId> pending;
  for (const auto& [value, user] : distant_uses) {
    for (pending = {user}; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (block == defined_in[value] || (!live[block].empty() && live[block].back() == value)) continue;
      live[block].push_back(value);
      for (const EdgeRef edge : cfg.predecessors(block)) pending.push_back(edge.from);
    }
  }
  return live;
}

}  // namespace kiloton::ssa
