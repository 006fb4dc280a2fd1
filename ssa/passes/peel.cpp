// Runs the first trip of a small inner loop ahead of it. Whatever does not change from trip to trip is then redundant
// in the loop, and value numbering removes it. Unlike hoisting, this also serves loads and checks that depend on a
// guard.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/frequency.h"
#include "ssa/passes/memory_versions.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 200;
constexpr std::size_t kWeightPerSaving = 24;

class Peeler {
 public:
  Peeler(const Module& module, Function& function)
      : function_(function),
        flow_(function),
        frequencies_(function, flow_),
        written_(loop_writes(module, function, flow_.loops)),
        varies_in_(function.values.size(), kNone) {}

  void run() {
    std::vector<LoopId> chosen;
    for (LoopId loop = 0; loop < written_.size(); ++loop) {
      if (is_worth_peeling(loop)) chosen.push_back(loop);
    }
    if (chosen.empty()) return;
    Duplicator duplicator(function_);
    // Later loops go first, so that the copy of an earlier one takes over its changed exits.
    std::sort(chosen.begin(), chosen.end(),
              [&](LoopId a, LoopId b) { return flow_.loops[a].begin > flow_.loops[b].begin; });
    for (const LoopId loop : chosen) peel(flow_.loops[loop], duplicator);
    duplicator.repair();
  }

 private:
  bool runs_every_trip(const Loop& loop, BlockId block) const {
    const auto ways_in = flow_.cfg.predecessors(loop.header);
    return std::all_of(ways_in.begin(), ways_in.end(), [&](EdgeRef way) {
      return !flow_.loops.contains(loop, way.from) || flow_.dominators.dominates(block, way.from);
    });
  }

  bool is_invariant(LoopId loop, const Inst& inst) const {
    const bool is_load = inst.op == Op::Load && inst.aux > kStateRegion;
    const bool is_computed = (inst.op >= Op::Add && inst.op <= Op::FLe) || inst.op == Op::Branch ||
                             inst.op == Op::Switch || has(inst.op, kChecked);
    return (is_load || is_computed) && (reads(inst) & written_[loop]) == 0 &&
           std::none_of(inst.args.begin(), inst.args.end(), [&](Value arg) { return varies_in_[arg] == loop; });
  }

  bool is_worth_peeling(LoopId id) {
    const Loop& loop = flow_.loops[id];
    if (!loop.innermost || frequencies_.is_cold(loop.header)) return false;
    std::size_t weight = 0;
    std::size_t savings = 0;
    for (const BlockId block : flow_.loops.blocks(loop)) {
      const auto& edges = function_.blocks[block].edges;
      const auto leaves = [&](const Edge& edge) { return !flow_.loops.contains(loop, edge.target); };
      // A landing outside the loop could not be shared with the copy.
      if (is_call(function_.terminator(block).op) && std::any_of(edges.begin(), edges.end(), leaves)) return false;
      weight += weight_of(function_, function_.blocks[block]);
      // What a call would push out of the registers is not worth keeping.
      const bool is_steady = weight <= kMostWeight && runs_every_trip(loop, block);
      if (weight > kMostWeight || (is_steady && function_.terminator(block).op == Op::Call)) return false;
      for_each_definition(function_.blocks[block], [&](Value value) {
        if (is_steady && is_invariant(id, function_[value])) {
          ++savings;
        } else {
          varies_in_[value] = id;
        }
      });
    }
    return savings * kWeightPerSaving >= weight;
  }

  void peel(const Loop& loop, Duplicator& duplicator) {
    const BlockId first = duplicator.copy_loop(flow_.loops, loop, loop.header);
    for (const EdgeRef way : flow_.cfg.predecessors(loop.header)) {
      if (!flow_.loops.contains(loop, way.from)) edge_at(function_, way).target = first;
    }
  }

  Function& function_;
  Flow flow_;
  Frequencies frequencies_;
  std::vector<RegionSet> written_;
  std::vector<LoopId> varies_in_;
};

}  // namespace

void peel_loops(const Module& module, Function& function) { Peeler(module, function).run(); }

}  // namespace kiloton::ssa
