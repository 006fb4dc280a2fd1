// Moves a computation, a load of an immutable field or an allocation down to the last block that all its uses share, so
// that other paths skip it. Nothing sinks into a loop or past a call, so no object stays alive for longer.

#include <algorithm>
#include <utility>

#include "ssa/builder.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

bool can_sink(const Inst& inst) {
  return has(inst.op, kPure) || inst.op == Op::Allocate || (inst.op == Op::Load && inst.aux == kImmutableRegion);
}

/// Names each stretch of blocks with no call or cycle in it by its first block.
std::vector<BlockId> find_stretches(const Function& function, const Cfg& cfg) {
  std::vector<BlockId> stretch(cfg.size(), kNone);
  for (const BlockId block : cfg.order()) {
    const auto ways_in = cfg.predecessors(block);
    const bool continues = !ways_in.empty() && std::all_of(ways_in.begin(), ways_in.end(), [&](EdgeRef way) {
      return stretch[way.from] == stretch[ways_in[0].from] && !is_call(function.terminator(way.from).op);
    });
    stretch[block] = continues ? stretch[ways_in[0].from] : block;
  }
  return stretch;
}

}  // namespace

void sink(const Module& /*module*/, Function& function) {
  const Cfg cfg(function);
  const Dominators dominators(cfg);
  const std::vector<BlockId> stretch = find_stretches(function, cfg);
  std::vector<BlockId> meeting(function.values.size(), kNone);  // the common dominator of the uses seen so far
  std::vector<std::vector<Value>> sunk(cfg.size());
  const auto note_uses = [&](const Values& args, BlockId user) {
    for (const Value arg : args) {
      if (can_sink(function[arg])) meeting[arg] = meeting[arg] == kNone ? user : dominators.common(meeting[arg], user);
    }
  };
  for (auto id = cfg.order().rbegin(); id != cfg.order().rend(); ++id) {
    Block& block = function.blocks[*id];
    note_uses(function[block.terminator].args, *id);
    for (const Edge& edge : block.edges) note_uses(edge.args, *id);
    for (auto value = block.insts.rbegin(); value != block.insts.rend(); ++value) {
      BlockId target = meeting[*value] == kNone ? *id : meeting[*value];
      while (stretch[target] != stretch[*id]) target = dominators.parent(stretch[target]);
      // Every path meets at a join, so stop at the last turning.
      while (target != *id && cfg.predecessors(target).size() > 1) target = dominators.parent(target);
      note_uses(function[*value].args, target);
      if (target != *id) sunk[target].push_back(std::exchange(*value, kNone));
    }
    std::erase(block.insts, kNone);
  }
  for (const BlockId id : cfg.order()) {
    function.blocks[id].insts.insert(function.blocks[id].insts.begin(), sunk[id].rbegin(), sunk[id].rend());
  }
}

}  // namespace kiloton::ssa
