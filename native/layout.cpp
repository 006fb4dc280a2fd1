// A trace goes on to its most frequent successor, unless that block still waits for other warm predecessors that matter
// as much. A jump back to a short loop test repeats the test, so that each trip takes one branch.

#include "native/layout.h"

#include <algorithm>
#include <numeric>

namespace kiloton::native {

Layout::Layout(const Code& code)
    : code_(code),
      past_(code.blocks.size()),
      repeated_(code.blocks.size(), kNone),
      loop_length_(code.blocks.size(), 0) {
  shorten_jumps();
  follow_traces();
  rotate_loops();
  find_loop_starts();
}

bool Layout::only_jumps(BlockId block) const {
  return block != ssa::kEntry && code_.blocks[block].instrs.size() == 1 &&
         code_.function.terminator(block).op == Op::Jump;
}

bool Layout::should_repeat(BlockId from, BlockId to) const {
  constexpr std::size_t kMostRepeated = 6;
  const Op op = code_.function.terminator(to).op;
  if (from == to || code_.blocks[to].instrs.size() > kMostRepeated || code_.frequencies.is_cold(from)) return false;
  for (const Instr& instr : code_.blocks[to].instrs) {
    if (instr.source != kNone) return false;
  }
  if (op == Op::Return || op == Op::TailCall) return true;
  if (op != Op::Branch || !code_.flow.cfg.retreats(from, to)) return false;
  const auto is_cold = [&](const ssa::Edge& edge) { return code_.frequencies.is_cold(edge.target); };
  const auto has_cold_edge = [&](BlockId block) {
    const auto& edges = code_.function.blocks[block].edges;
    return edges.size() != 2 || is_cold(edges[0]) || is_cold(edges[1]);
  };
  // A branch that could go straight back already closes the loop.
  return !has_cold_edge(to) && (!only_jumps(from) || has_cold_edge(code_.flow.cfg.predecessors(from)[0].from));
}

void Layout::shorten_jumps() {
  std::iota(past_.begin(), past_.end(), 0);
  const auto& order = code_.flow.cfg.order();
  for (auto block = order.rbegin(); block != order.rend(); ++block) {
    if (code_.function.terminator(*block).op != Op::Jump) continue;
    const BlockId to = code_.function.blocks[*block].edges[0].target;
    const bool retreats = code_.flow.cfg.retreats(*block, to);
    if (should_repeat(*block, to) && (retreats || !only_jumps(*block))) {
      repeated_[*block] = to;
    } else if (only_jumps(*block) && !(retreats && only_jumps(to))) {
      past_[*block] = past_[to];
    }
  }
}

void Layout::follow_traces() {
  const ssa::Frequencies& frequencies = code_.frequencies;
  std::vector<bool> reached(past_.size());
  std::vector<float> awaited(past_.size(), 0);  // the flow from earlier blocks that are not placed yet
  const auto for_each_exit = [&](BlockId block, const auto& visit) {
    const BlockId end = ending(block);
    for (std::uint32_t i = 0; i < code_.function.blocks[end].edges.size(); ++i) {
      visit(target(end, i), frequencies.of({end, i}) / frequencies.of(end) * frequencies.of(block));
    }
  };
  reached[ssa::kEntry] = true;
  for (std::vector<BlockId> work = {ssa::kEntry}; !work.empty();) {
    const BlockId block = work.back();
    work.pop_back();
    for_each_exit(block, [&](BlockId to, float flow) {
      if (!code_.flow.cfg.retreats(block, to)) awaited[to] += flow;
      if (!reached[to]) work.push_back(to);
      reached[to] = true;
    });
  }
  for (const bool cold : {false, true}) {
    const auto is_due = [&](BlockId block) { return reached[block] && frequencies.is_cold(block) == cold; };
    for (BlockId block : code_.flow.loops.order()) {
      while (block != kNone && is_due(block)) {
        order_.push_back(block);
        reached[block] = false;
        for_each_exit(block, [&](BlockId to, float flow) { awaited[to] -= flow; });
        BlockId best = kNone;
        float most = -1;
        for_each_exit(block, [&](BlockId to, float flow) {
          if (!is_due(to) || flow <= most || 2 * awaited[to] > flow) return;
          best = to;
          most = flow;
        });
        block = best;
      }
    }
  }
}

/// If a loop ends in a jump to its top, the blocks after its last exit move above the top, and the exit falls through.
void Layout::rotate_loops() {
  const ssa::Loops& loops = code_.flow.loops;
  const auto leads_to = [&](BlockId from, BlockId to) {
    const auto& edges = code_.function.blocks[ending(from)].edges;
    return edges.size() == 2 && (target(ending(from), 0) == to || target(ending(from), 1) == to);
  };
  for (auto top = order_.begin(); top != order_.end(); ++top) {
    if (!loops.is_header(*top) || !loops[loops.of(*top)].innermost || code_.frequencies.is_cold(*top)) continue;
    const auto end = std::find_if(top, order_.end(), [&](BlockId block) { return loops.of(block) != loops.of(*top); });
    const BlockId last = ending(*(end - 1));
    const Op op = code_.function.terminator(last).op;
    if (end == order_.end() || (op != Op::Jump && !has(op, ssa::kChecked)) || target(last, 0) != *top) continue;
    auto rest = end - 1;
    while (rest != top && !leads_to(*(rest - 1), *end)) --rest;
    std::rotate(top, rest, end);
    top = end - 1;
  }
}

/// Takes the blocks as they are written, so that the core of a loop counts even if rare paths round it lie elsewhere.
void Layout::find_loop_starts() {
  std::vector<std::size_t> start(past_.size(), SIZE_MAX);
  std::size_t written = 0;
  std::size_t earliest = 0;  // a loop that starts before this holds a call or another loop
  for (const BlockId block : order_) {
    start[block] = written;
    written += code_.blocks[block].instrs.size() +
               (repeated_[block] == kNone ? 0 : code_.blocks[repeated_[block]].instrs.size() - 1);
    if (code_.frequencies.is_cold(block)) continue;
    for (std::size_t i = 0; i < code_.function.blocks[ending(block)].edges.size(); ++i) {
      const BlockId to = target(ending(block), i);
      if (start[to] == SIZE_MAX || start[to] < earliest || code_.flow.loops.of(to) == kNone) continue;
      loop_length_[to] = written - start[to];
      earliest = written;
    }
    if (code_.function.terminator(block).op == Op::Call) earliest = written;
  }
}

}  // namespace kiloton::native
