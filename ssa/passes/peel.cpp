// Runs the first trip of a small loop ahead of it. Whatever does not change from trip to trip is then redundant in the
// loop, and value numbering removes it. Unlike hoisting, this also serves loads and checks that depend on a guard.
//
// Only a loop's `core` counts: the paths round it that meet no call and no inner loop. If there are other paths, the
// core becomes an inner loop, and they come back to its first trip. So a rare call costs the core no registers.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/effects.h"
#include "ssa/frequency.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 200;
constexpr std::size_t kWeightPerSaving = 16;

constexpr std::size_t kMostDetour = 12;
constexpr std::size_t kNoPath = UINT32_MAX;

class Peeler {
 public:
  Peeler(const Module& module, Function& function)
      : module_(module),
        function_(function),
        flow_(function),
        core_of_(function.blocks.size(), kNone),
        varies_in_(function.values.size(), kNone) {}

  void run() {
    if (flow_.loops.all().empty() || function_.heat == 0) return;
    const Frequencies frequencies(function_, flow_);
    std::vector<std::vector<BlockId>> cores = find_cores();
    std::erase_if(cores, [&](const std::vector<BlockId>& core) {
      return core.empty() || frequencies.is_cold(core[0]) || !is_worth_peeling(core);
    });
    if (cores.empty()) return;
    Duplicator duplicator(function_);
    std::vector<BlockId> first_trip(function_.blocks.size(), kNone);
    const auto first_copy = static_cast<BlockId>(function_.blocks.size());
    for (const std::vector<BlockId>& core : cores) {
      const bool is_whole = core.size() == flow_.loops.blocks(flow_.loops[core_of_[core[0]]]).size();
      const BlockId later_trips =
          is_whole ? core[0] : duplicator.copy_trip(core, static_cast<BlockId>(function_.blocks.size()));
      first_trip[core[0]] = duplicator.copy_trip(core, later_trips);
      owner_.resize(function_.blocks.size() - first_copy, core_of_[core[0]]);
      if (!is_whole) {
        for (const BlockId block : core) core_of_[block] = kNone;
      }
    }
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      const LoopId own = block < first_copy ? core_of_[block] : owner_[block - first_copy];
      for (Edge& edge : function_.blocks[block].edges) {
        const bool enters =
            edge.target < first_copy && first_trip[edge.target] != kNone && own != flow_.loops.of(edge.target);
        if (enters) edge.target = first_trip[edge.target];
      }
    }
    duplicator.repair();
  }

 private:
  /// Each in reverse postorder, so with its header first. Where there are calls, the long ways round are left out too.
  std::vector<std::vector<BlockId>> find_cores() {
    const Loops& loops = flow_.loops;
    std::vector<std::size_t> before(core_of_.size(), kNoPath);  // the least weight from the header through a block
    std::vector<std::size_t> after(core_of_.size(), kNoPath);   // and from there back
    std::vector<bool> is_simple(loops.all().size(), true);
    const auto goes_on = [&](BlockId block, const Edge& edge) {
      return loops.of(edge.target) == loops.of(block) && !flow_.cfg.retreats(block, edge.target);
    };
    for (const BlockId block : loops.order()) {
      if (loops.of(block) == kNone) continue;
      const bool calls = is_call(function_.terminator(block).op);
      if (calls || !loops[loops.of(block)].innermost) is_simple[loops.of(block)] = false;
      before[block] =
          calls ? kNoPath
                : (loops.is_header(block) ? 0 : before[block]) + weight_of(function_, function_.blocks[block]);
      for (const Edge& edge : function_.blocks[block].edges) {
        if (goes_on(block, edge)) before[edge.target] = std::min(before[edge.target], before[block]);
      }
    }
    for (auto block = loops.order().rbegin(); block != loops.order().rend(); ++block) {
      if (before[*block] >= kNoPath) continue;
      for (const Edge& edge : function_.blocks[*block].edges) {
        if (edge.target == loops[loops.of(*block)].header) after[*block] = 0;
        if (goes_on(*block, edge))
          after[*block] =
              std::min(after[*block], weight_of(function_, function_.blocks[edge.target]) + after[edge.target]);
      }
    }
    std::vector<std::vector<BlockId>> cores(loops.all().size());
    for (const BlockId block : loops.order()) {
      const LoopId loop = loops.of(block);
      if (after[block] >= kNoPath) continue;
      if (!is_simple[loop] &&
          before[block] + after[block] > before[loops[loop].header] + after[loops[loop].header] + kMostDetour)
        continue;
      core_of_[block] = loop;
      cores[loop].push_back(block);
    }
    return cores;
  }

  bool is_invariant(LoopId loop, RegionSet written, const Inst& inst) const {
    const bool is_load = inst.op == Op::Load && inst.aux > kStateRegion;
    const bool is_computed = (inst.op >= Op::Add && inst.op <= Op::FLe) || inst.op == Op::Branch ||
                             inst.op == Op::Switch || has(inst.op, kChecked);
    // A field that the loop updates can at least stay in a register.
    const bool is_field = is_load && inst.scale == 0 && !module_.handles_signals;
    return (is_load || is_computed) && (is_field || (reads(inst) & written) == 0) &&
           std::none_of(inst.args.begin(), inst.args.end(), [&](Value arg) { return varies_in_[arg] == loop; });
  }

  bool is_worth_peeling(const std::vector<BlockId>& core) {
    const LoopId loop = core_of_[core[0]];
    std::size_t weight = 0;
    RegionSet written = module_.handles_signals ? kEveryRegion : 0;
    BlockId last_steady = kNone;  // It and its dominators run on every trip.
    for (const BlockId id : core) {
      const Block& block = function_.blocks[id];
      weight += weight_of(function_, block);
      written |= writes(module_, function_, block);
      if (std::any_of(block.edges.begin(), block.edges.end(),
                      [&](const Edge& edge) { return edge.target == core[0]; })) {
        last_steady = last_steady == kNone ? id : flow_.dominators.common(last_steady, id);
      }
    }
    if (weight > kMostWeight) return false;
    std::size_t savings = 0;
    for (const BlockId id : core) {
      for_each_definition(function_.blocks[id], [&](Value value) {
        const Inst& inst = function_[value];
        const bool is_saved = flow_.dominators.dominates(id, last_steady) && is_invariant(loop, written, inst);
        if (is_saved) ++savings;
        if (!is_saved || (reads(inst) & written) != 0) varies_in_[value] = loop;
      });
    }
    return savings * kWeightPerSaving >= weight;
  }

  const Module& module_;
  Function& function_;
  Flow flow_;
  std::vector<LoopId> core_of_;
  std::vector<LoopId> owner_;  // the loop that each copied block came from
  std::vector<LoopId> varies_in_;
};

}  // namespace

void peel_loops(const Module& module, Function& function) { Peeler(module, function).run(); }

}  // namespace kiloton::ssa
