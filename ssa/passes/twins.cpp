// Two parameters of a loop that start equal and take the same steps are one.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostParams = 12;  // every pair is tried

/// Assumes that `first` equals `second`.
bool are_equal(const Function& function, Value a, Value b, Value first, Value second) {
  if (a == b || (a == first && b == second)) return true;
  const auto is_step_from = [&](Value value, Value param) {
    const Inst& inst = function[value];
    return (inst.op == Op::Add || inst.op == Op::AddCheckedS) && inst.args[0] == param;
  };
  return is_step_from(a, first) && is_step_from(b, second) && function[a].args[1] == function[b].args[1];
}

}  // namespace

void merge_twins(const Module& /*module*/, Function& function) {
  const Cfg cfg(function);
  for (const BlockId block : cfg.order()) {
    const auto ways_in = cfg.predecessors(block);
    if (ways_in.size() < 2 || function.blocks[block].params.size() > kMostParams) continue;
    Values& params = function.blocks[block].params;
    for (std::size_t second = params.size(); second-- > 1;) {
      for (std::size_t first = 0; first < second; ++first) {
        const auto agrees = [&](EdgeRef way) {
          const Values& args = edge_at(function, way).args;
          return are_equal(function, args[first], args[second], params[first], params[second]);
        };
        if (function[params[first]].type != function[params[second]].type ||
            !std::all_of(ways_in.begin(), ways_in.end(), agrees))
          continue;
        replace(function, params[second], params[first]);
        const auto position = static_cast<std::ptrdiff_t>(second);
        params.erase(params.begin() + position);
        for (const EdgeRef way : ways_in)
          edge_at(function, way).args.erase(edge_at(function, way).args.begin() + position);
        break;
      }
    }
  }
}

}  // namespace kiloton::ssa
