// A small inner loop that branches on something that it never changes becomes two loops, with that test ahead of them.
// Simplification then finds the outcome known in each.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 80;

/// The condition of a branch that stays in the loop either way, or kNone.
Value invariant_condition(const Function& function, const Loops& loops, const Loop& loop,
                          const std::vector<BlockId>& home) {
  Value found = kNone;
  std::size_t weight = 0;
  for (const BlockId id : loops.blocks(loop)) {
    const Block& block = function.blocks[id];
    const Inst& exit = function[block.terminator];
    weight += weight_of(function, block);
    if (weight > kMostWeight || is_call(exit.op)) return kNone;
    const auto stays = [&](const Edge& edge) { return loops.contains(loop, edge.target); };
    if (found != kNone || exit.op != Op::Branch || loops.contains(loop, home[exit.args[0]])) continue;
    if (std::all_of(block.edges.begin(), block.edges.end(), stays)) found = exit.args[0];
  }
  return found;
}

}  // namespace

void unswitch_loops(const Module& /*module*/, Function& function) {
  const Flow flow(function);
  const Loops& loops = flow.loops;
  if (loops.all().empty()) return;
  const std::vector<BlockId> home = defining_blocks(function);
  Duplicator duplicator(function);
  // Later loops go first, so that the copy of an earlier one takes over its changed exits.
  for (auto header = loops.order().rbegin(); header != loops.order().rend(); ++header) {
    if (!loops.is_header(*header) || !loops[loops.of(*header)].innermost) continue;
    const Loop& loop = loops[loops.of(*header)];
    const Value condition = invariant_condition(function, loops, loop, home);
    if (condition == kNone) continue;
    const BlockId other = duplicator.copy_trip(loops.blocks(loop), static_cast<BlockId>(function.blocks.size()));
    const BlockId fork = add_block_like(function, *header);
    const Values args = function.blocks[fork].params;
    function.terminate(fork, {.op = Op::Branch, .args = {condition}}, {{*header, args}, {other, args}});
    for (const EdgeRef way : flow.cfg.predecessors(*header)) {
      if (!loops.contains(loop, way.from)) edge_at(function, way).target = fork;
    }
  }
  duplicator.repair();
}

}  // namespace kiloton::ssa
