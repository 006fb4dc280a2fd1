// A small loop that starts on data whose contents are known, such as a list made just before or written out in the
// program, runs its first trip ahead of the loop, where it folds away. That is repeated while the data lasts.

#include <algorithm>

#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/frequency.h"
#include "ssa/passes/passes.h"
#include "ssa/tidy.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 40;
constexpr int kMostTrips = 8;

bool is_known_object(const Module& module, const Inst& inst) {
  if (inst.op != Op::Address) return inst.op == Op::Allocate;
  const std::uint32_t data = module.symbols[inst.aux].data;
  return data != kNone && !module.data[data].writable;
}

/// Whether `inst` folds on the first trip, which `entry` starts.
bool folds(const Module& module, const Function& function, const Edge& entry, const Inst& inst) {
  const Values& params = function.blocks[entry.target].params;
  const auto at_first = [&](Value value) {
    const auto param = std::find(params.begin(), params.end(), value);
    return param == params.end() ? value : entry.args[param - params.begin()];
  };
  if (inst.op == Op::Eq) return !function.is_constant(inst.args[1]) && at_first(inst.args[0]) == at_first(inst.args[1]);
  return inst.op == Op::Load && inst.aux == kImmutableRegion && inst.imm >= 0 &&
         at_first(inst.args[0]) != inst.args[0] && is_known_object(module, function[at_first(inst.args[0])]);
}

bool is_worth_unfolding(const Module& module, const Function& function, std::span<const BlockId> blocks,
                        const Edge& entry) {
  std::size_t weight = 0;
  bool something_folds = false;
  for (const BlockId id : blocks) {
    const Block& block = function.blocks[id];
    weight += weight_of(function, block);
    if (weight > kMostWeight || is_call(function[block.terminator].op)) return false;
    for (const Value value : block.insts) something_folds |= folds(module, function, entry, function[value]);
  }
  return something_folds;
}

/// Returns whether any loop was unfolded.
bool unfold_once(const Module& module, Function& function) {
  const Flow flow(function);
  if (flow.loops.all().empty()) return false;
  const Frequencies frequencies(function, flow);
  std::vector<std::pair<const Loop*, EdgeRef>> chosen;
  for (const BlockId header : flow.loops.order()) {
    if (!flow.loops.is_header(header) || frequencies.is_cold(header)) continue;
    const Loop& loop = flow.loops[flow.loops.of(header)];
    // Only a loop that is started many times repays the code.
    if (loop.parent == kNone) continue;
    if (!chosen.empty() && flow.loops.contains(*chosen.back().first, header)) continue;
    const auto ways_in = flow.cfg.predecessors(header);
    const auto enters = [&](EdgeRef way) { return !flow.loops.contains(loop, way.from); };
    const EdgeRef entry = *std::find_if(ways_in.begin(), ways_in.end(), enters);
    if (std::count_if(ways_in.begin(), ways_in.end(), enters) == 1 &&
        is_worth_unfolding(module, function, flow.loops.blocks(loop), edge_at(function, entry))) {
      chosen.emplace_back(&loop, entry);
    }
  }
  if (chosen.empty()) return false;
  Duplicator duplicator(function);
  // Later loops go first, so that the copy of an earlier one takes over its changed exits.
  for (auto each = chosen.rbegin(); each != chosen.rend(); ++each) {
    const BlockId first_trip = duplicator.copy_trip(flow.loops.blocks(*each->first), each->first->header);
    edge_at(function, each->second).target = first_trip;
  }
  duplicator.repair();
  return true;
}

}  // namespace

void unfold_loops(const Module& module, Function& function) {
  for (int trip = 0; trip < kMostTrips && function.heat != 0 && unfold_once(module, function); ++trip) {
    tidy(function);
    simplify(module, function);
    tidy(function);
  }
}

}  // namespace kiloton::ssa
