// Turns a branch that only chooses between a few cheap values into Select, which cannot be mispredicted.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/frequency.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWork = 2;
constexpr std::size_t kMostChoices = 2;

bool is_cheap(const Inst& inst) {
  return has(inst.op, kPure) && inst.op != Op::Mul && !is_real(inst.type) && inst.op != Op::PopCount;
}

/// An edge, or a short block of its own and the edge that leaves it.
struct Arm {
  BlockId block;
  Edge onward;
};

Arm arm_of(const Function& function, const Cfg& cfg, const Edge& edge) {
  const Block& block = function.blocks[edge.target];
  const bool is_short =
      cfg.predecessors(edge.target).size() == 1 && block.params.empty() && function[block.terminator].op == Op::Jump &&
      std::all_of(block.insts.begin(), block.insts.end(), [&](Value value) { return is_cheap(function[value]); });
  return is_short ? Arm{edge.target, block.edges[0]} : Arm{kNone, edge};
}

void convert(Function& function, const Cfg& cfg, BlockId id) {
  const auto& edges = function.blocks[id].edges;
  if (edges[0].likelihood != Likelihood::Unknown || edges[1].likelihood != Likelihood::Unknown) return;
  constexpr float kPredictable = 0.95F;
  const float runs = measured_runs(function.blocks[id]);
  if (runs > 0 && std::max(edges[0].count, edges[1].count) > kPredictable * runs) return;
  const Arm arms[] = {arm_of(function, cfg, edges[0]), arm_of(function, cfg, edges[1])};
  const BlockId join = arms[0].onward.target;
  if (arms[1].onward.target != join) return;
  std::vector<Value> work;
  for (const Arm& arm : arms) {
    if (arm.block != kNone)
      work.insert(work.end(), function.blocks[arm.block].insts.begin(), function.blocks[arm.block].insts.end());
  }
  Values args = arms[0].onward.args;
  std::vector<std::size_t> choices;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (args[i] == arms[1].onward.args[i]) continue;
    if (is_real(function[args[i]].type)) return;
    choices.push_back(i);
  }
  if (work.size() > kMostWork || choices.size() > kMostChoices) return;
  function.blocks[id].insts.insert(function.blocks[id].insts.end(), work.begin(), work.end());
  const Value condition = function.terminator(id).args[0];
  for (const std::size_t i : choices) {
    const Value other = arms[1].onward.args[i];
    // A pointer that is passed as a word may meet any other word, which the collector must not see.
    const Type wanted = function[function.blocks[join].params[i]].type;
    const bool may_point = function[args[i]].type == Type::Ptr || function[other].type == Type::Ptr;
    const Type type = may_point ? wanted : function[other].type;
    args[i] = Builder(function, id).emit(Op::Select, type, {condition, args[i], other});
  }
  function.jump(id, join, std::move(args));
}

}  // namespace

void make_selects(const Module& /*module*/, Function& function) {
  const Cfg cfg(function);
  for (const BlockId block : cfg.order()) {
    if (function.terminator(block).op == Op::Branch) convert(function, cfg, block);
  }
}

}  // namespace kiloton::ssa
