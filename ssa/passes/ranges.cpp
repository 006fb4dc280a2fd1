// Removes the overflow checks, bounds checks and signed operations that known bounds make needless.
//
// The dominator tree is walked twice. The first walk finds the sums that cannot wrap. A loop parameter that changes
// only by such sums, all in one direction, never passes its starting value the other way, and the second walk knows
// that.

#include <algorithm>
#include <optional>
#include <utility>

#include "ssa/builder.h"
#include "ssa/checked.h"
#include "ssa/passes/bounds.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

enum Direction : std::uint8_t { kStays = 0, kRises = 1, kFalls = 2, kWanders = kRises | kFalls };

class RangeAnalysis {
 public:
  explicit RangeAnalysis(Function& function)
      : function_(function),
        cfg_(function),
        dominators_(cfg_),
        home_(defining_blocks(function)),
        is_exact_(home_.size()),
        step_(home_.size(), kWanders) {
    find_exact_checked_results();
  }

  void run() {
    if (std::ranges::any_of(cfg_.order(), [&](BlockId block) { return cfg_.is_loop_head(block); })) walk();
    decisions_.clear();
    walk();
    for (const Decision& decision : decisions_) apply(decision);
  }

 private:
  /// A new operation for a value, or the outcome of a test.
  struct Decision {
    Value value;
    Op op;
    bool outcome;
  };

  /// A checked result is exact if it is used only where it fitted.
  void find_exact_checked_results() {
    for (const Block& block : function_.blocks) {
      const Op op = function_[block.terminator].op;
      is_exact_[block.terminator] = has(op, kChecked) && op != Op::AddCheckedU;
    }
    for (const BlockId user : cfg_.order()) {
      for_each_use(function_, user, [&](Value value) {
        if (!has(function_[value].op, kChecked)) return;
        const auto& edges = function_.blocks[home_[value]].edges;
        const bool has_fitted =
            user == home_[value]
                ? std::find(edges[1].args.begin(), edges[1].args.end(), value) == edges[1].args.end()
                : cfg_.predecessors(edges[0].target).size() == 1 && dominators_.dominates(edges[0].target, user);
        if (!has_fitted) is_exact_[value] = false;
      });
    }
  }

  /// How `value` stands to `param`.
  unsigned direction(Value value, Value param, int& budget) const {
    const Inst& inst = function_[value];
    if (value == param) return kStays;
    if (--budget < 0) return kWanders;
    if (step_[value] != kWanders) return step_[value] | direction(inst.args[0], param, budget);
    if (inst.op != Op::Param || home_[value] == home_[param] || !dominators_.dominates(home_[param], home_[value]))
      return kWanders;
    const Values& params = function_.blocks[home_[value]].params;
    const std::size_t index = std::find(params.begin(), params.end(), value) - params.begin();
    unsigned all = kStays;
    for (const EdgeRef way : cfg_.predecessors(home_[value])) {
      const Values& args = edge_at(function_, way).args;
      if (args.empty() || all == kWanders) return kWanders;
      all |= direction(args[index], param, budget);
    }
    return all;
  }

  /// A counter that moves by one, and stops when it equals an invariant ahead of it, never passes that.
  void bound_by_equality(Bounds& bounds, BlockId header, std::size_t index, Value start) const {
    const Value param = function_.blocks[header].params[index];
    const Inst& branch = function_.terminator(header);
    if (branch.op != Op::Branch || function_[branch.args[0]].op != Op::Eq) return;
    const Values& compared = function_[branch.args[0]].args;
    const Value end = compared[compared[0] == param ? 1 : 0];
    const BlockId unequal = function_.blocks[header].edges[1].target;
    if ((compared[0] != param && compared[1] != param) || home_[end] == header ||
        cfg_.predecessors(unequal).size() != 1)
      return;
    std::int64_t step = 0;
    for (const EdgeRef way : cfg_.predecessors(header)) {
      if (!cfg_.retreats(way.from, header)) continue;
      const Inst& next = function_[edge_at(function_, way).args[index]];
      const bool is_step = (next.op == Op::Add || next.op == Op::AddCheckedS) && next.args[0] == param &&
                           function_.is_constant(next.args[1]);
      if (!is_step || !dominators_.dominates(unequal, way.from) || (step != 0 && step != function_[next.args[1]].imm))
        return;
      step = function_[next.args[1]].imm;
    }
    if (step == 1 && bounds.proves_at_most(start, end, 0)) bounds.learn_at_most(param, end, 0);
    if (step == -1 && bounds.proves_at_most(end, start, 0)) bounds.learn_at_most(end, param, 0);
  }

  void bound_parameter(Bounds& bounds, BlockId block, std::size_t index) {
    const Value param = function_.blocks[block].params[index];
    unsigned moves = kStays;
    Value start = kNone;
    int starts = 0;
    for (const EdgeRef way : cfg_.predecessors(block)) {
      const Value arg = edge_at(function_, way).args[index];
      if (!cfg_.retreats(way.from, block)) {
        start = arg;
        ++starts;
        continue;
      }
      if (moves == kWanders) continue;
      constexpr int kBudget = 16;
      int budget = kBudget;
      moves |= dominators_.dominates(block, way.from) ? direction(arg, param, budget) : unsigned{kWanders};
    }
    if (starts == 1) bound_by_equality(bounds, block, index, start);
    if (moves == kWanders) return;
    const Interval whole = whole_range(function_[param].type);
    bounds.narrow(param, {(moves & kFalls) != 0 ? whole.low : arriving_[param].low,
                          (moves & kRises) != 0 ? whole.high : arriving_[param].high});
    if (starts != 1) return;
    if ((moves & kFalls) == 0) bounds.learn_at_most(start, param, 0);
    if ((moves & kRises) == 0) bounds.learn_at_most(param, start, 0);
  }

  void learn_condition(Bounds& bounds, Value condition, bool truth) const {
    const Inst& test = function_[condition];
    if (test.op < Op::Eq || test.op > Op::LtU) return;
    const Value a = test.args[0];
    const Value b = test.args[1];
    if (test.op == Op::Eq) {
      for (const auto& [left, right] : {std::pair(a, b), std::pair(b, a)}) {
        if (truth || bounds.proves_at_most(left, right, 0)) bounds.learn_at_most(left, right, truth ? 0 : -1);
      }
      return;
    }
    const Value lesser = truth ? a : b;
    const Value greater = truth ? b : a;
    if (test.op == Op::LtU && bounds.of(greater).low < 0) return;
    if (test.op == Op::LtU) bounds.narrow(lesser, {0, bounds.of(lesser).high});
    bounds.learn_at_most(lesser, greater, truth ? -1 : 0);
  }

  void learn_from_edge(Bounds& bounds, EdgeRef way) const {
    const Value exit = function_.blocks[way.from].terminator;
    const Inst& test = function_[exit];
    if (test.op == Op::Branch) learn_condition(bounds, test.args[0], way.index == 0);
    if (way.index == 0 && is_exact_[exit]) bounds.narrow(exit, whole_range(test.type));
  }

  std::optional<bool> decide(const Bounds& bounds, const Inst& test) const {
    if (test.op < Op::Eq || test.op > Op::LtU) return std::nullopt;
    const Value a = test.args[0];
    const Value b = test.args[1];
    if (test.op == Op::Eq) {
      return bounds.proves_at_most(a, b, -1) || bounds.proves_at_most(b, a, -1) ? std::optional(false) : std::nullopt;
    }
    if ((test.op == Op::LtS || bounds.of(a).low >= 0) && bounds.proves_at_most(a, b, -1)) return true;
    if ((test.op == Op::LtS || bounds.of(b).low >= 0) && bounds.proves_at_most(b, a, 0)) return false;
    return std::nullopt;
  }

  void visit(Bounds& bounds, Value value) {
    const Inst& inst = function_[value];
    const CheckedOp* checked = inst.op == Op::AddCheckedU ? nullptr : find_checked(&CheckedOp::checked, inst.op);
    const Op op = checked != nullptr ? checked->result : inst.op;
    if (op >= Op::Add && op <= Op::Mul) {
      const bool fits = bounds.exact(op, inst.args[0], inst.args[1]).within(whole_range(inst.type));
      if (fits && checked != nullptr) decisions_.push_back({value, op, true});
      is_exact_[value] = is_exact_[value] || fits;
      const Interval step = bounds.of(inst.args[1]);
      if (is_exact_[value] && op != Op::Mul && (step.low >= 0 || step.high <= 0)) {
        step_[value] = (step.low >= 0) == (op == Op::Add) ? kRises : kFalls;
      }
    }
    const auto is_natural = [&](Value arg) { return bounds.of(arg).low >= 0; };
    if (op == Op::ExtendS || op == Op::DivS || op == Op::RemS) {
      const Op unsigned_op = op == Op::ExtendS ? Op::ExtendU : op == Op::DivS ? Op::DivU : Op::RemU;
      if (std::all_of(inst.args.begin(), inst.args.end(), is_natural)) decisions_.push_back({value, unsigned_op, true});
    }
    if (const auto outcome = decide(bounds, op == Op::Branch ? function_[inst.args[0]] : inst)) {
      decisions_.push_back({value, Op::Const, *outcome});
    }
    if (checked == nullptr) bounds.define(value, op, is_exact_[value]);
  }

  /// What a checked operation shows holds only along its first edge.
  void cross(Bounds& bounds, EdgeRef way) const {
    const Value exit = function_.blocks[way.from].terminator;
    if (way.index == 0 && is_exact_[exit])
      bounds.define(exit, find_checked(&CheckedOp::checked, function_[exit].op)->result, true);
    learn_from_edge(bounds, way);
  }

  void enter(Bounds& bounds, BlockId block) {
    const auto ways_in = cfg_.predecessors(block);
    if (ways_in.size() == 1) cross(bounds, ways_in[0]);
    for (std::size_t i = 0; ways_in.size() > 1 && i < function_.blocks[block].params.size(); ++i) {
      if (function_[function_.blocks[block].params[i]].type <= Type::I64) bound_parameter(bounds, block, i);
    }
  }

  void leave(Bounds& bounds, BlockId block) {
    for (std::uint32_t index = 0; index < function_.blocks[block].edges.size(); ++index) {
      const Edge& edge = function_.blocks[block].edges[index];
      if (edge.args.empty()) continue;
      const std::size_t mark = bounds.mark();
      cross(bounds, {block, index});
      for (std::size_t i = 0; i < edge.args.size(); ++i) {
        Interval& all = arriving_[function_.blocks[edge.target].params[i]];
        const Interval one = bounds.of(edge.args[i]);
        all = {std::min(all.low, one.low), std::max(all.high, one.high)};
      }
      bounds.forget(mark);
    }
  }

  void walk() {
    Bounds bounds(function_);
    arriving_.assign(home_.size(), {INT64_MAX, INT64_MIN});
    std::vector<std::pair<BlockId, std::size_t>> path;
    for (const BlockId block : dominators_.preorder()) {
      for (; !path.empty() && path.back().first != dominators_.parent(block); path.pop_back())
        bounds.forget(path.back().second);
      path.emplace_back(block, bounds.mark());
      enter(bounds, block);
      for (const Value value : function_.blocks[block].insts) visit(bounds, value);
      visit(bounds, function_.blocks[block].terminator);
      leave(bounds, block);
    }
  }

  void apply(const Decision& decision) {
    const Op old = function_[decision.value].op;
    const BlockId block = home_[decision.value];
    if (old == Op::Branch) return keep_only_edge(function_, block, decision.outcome ? 0 : 1);
    if (decision.op == Op::Const)
      return replace(function_, decision.value, function_.constant(Type::I32, decision.outcome ? 1 : 0));
    function_[decision.value].op = decision.op;
    if (!has(old, kChecked)) return;
    function_.blocks[block].insts.push_back(decision.value);
    keep_only_edge(function_, block, 0);
  }

  Function& function_;
  Cfg cfg_;
  Dominators dominators_;
  std::vector<BlockId> home_;
  std::vector<bool> is_exact_;
  std::vector<Direction> step_;  // how a sum stands to its first operand
  std::vector<Interval> arriving_;
  std::vector<Decision> decisions_;
};

}  // namespace

void use_ranges(const Module& /*module*/, Function& function) { RangeAnalysis(function).run(); }

}  // namespace kiloton::ssa
