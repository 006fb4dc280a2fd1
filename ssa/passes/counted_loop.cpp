#include "ssa/passes/counted_loop.h"

#include <algorithm>

#include "abi/limits.h"
#include "ssa/checked.h"
#include "ssa/effects.h"

namespace kiloton::ssa {
namespace {

/// Every number in a Linear is kept below this, so that no 64-bit sum of them wraps.
constexpr std::int64_t kLargest = std::int64_t{1} << KT_LENGTH_BITS;
constexpr std::size_t kMostTerms = 3;
constexpr std::int64_t kLargestStep = 1024;

Linear combine(Linear left, const Linear& right, int sign) {
  left.slope += sign * right.slope;
  left.constant += sign * right.constant;
  for (const auto& [term, factor] : right.terms) {
    if ((left.terms[term] += sign * factor) == 0) left.terms.erase(term);
  }
  return left;
}

bool is_simple(const Linear& linear) {
  const auto is_unit = [](const auto& term) { return std::abs(term.second) == 1; };
  return std::abs(linear.slope) <= 1 && std::abs(linear.constant) < kLargest && linear.terms.size() <= kMostTerms &&
         std::all_of(linear.terms.begin(), linear.terms.end(), is_unit);
}

Value widen(Builder& at, Value value) {
  return at.function[value].type == Type::I64 ? value : at.emit(Op::ExtendS, Type::I64, {value});
}

/// No sequence is as long as kLargest.
bool is_known_small(const Inst& inst) {
  return inst.type == Type::I32 || is_length(inst) || inst.op == Op::ExtendS || inst.op == Op::ExtendU;
}

}  // namespace

std::optional<CountedLoop> CountedLoop::find(Function& function, const Flow& flow, const std::vector<BlockId>& home,
                                             const Loop& loop) {
  std::optional<CountedLoop> best;
  for (std::size_t index = 0; index < function.blocks[loop.header].params.size(); ++index) {
    CountedLoop candidate(function, flow, home, loop);
    if (candidate.analyse(index) && (!best || candidate.settled_tests() > best->settled_tests()))
      best = std::move(candidate);
  }
  return best;
}

bool CountedLoop::is_invariant(Value value) const {
  return has((*function_)[value].op, kFloating) || !flow_->loops.contains(*loop_, (*home_)[value]);
}

const Linear* CountedLoop::linear(Value value) const {
  const auto found = linear_.find(value);
  return found == linear_.end() || found->second.slope == 0 ? nullptr : &found->second;
}

std::uint32_t CountedLoop::settled_edge(BlockId block) const {
  const auto found = settled_.find(block);
  return found == settled_.end() ? kNone : found->second;
}

std::optional<Linear> CountedLoop::form_of(Value value) const {
  const Inst& inst = (*function_)[value];
  if (inst.type != Type::I32 && inst.type != Type::I64) return std::nullopt;
  if (inst.op == Op::Const && inst.imm > -kLargest && inst.imm < kLargest) return Linear{.constant = inst.imm};
  if (has(inst.op, kFloating)) return std::nullopt;
  if (is_invariant(value)) return Linear{.terms = {{value, 1}}};
  const auto found = linear_.find(value);
  return found == linear_.end() ? std::nullopt : std::optional(found->second);
}

void CountedLoop::require_at_most(const Linear& left, const Linear& right, std::int64_t slack) {
  Linear excess = combine(left, right, -1);
  excess.constant -= slack;
  for (Linear& other : constraints_) {
    if (other.slope != excess.slope || other.terms != excess.terms) continue;
    other.constant = std::max(other.constant, excess.constant);
    return;
  }
  constraints_.push_back(std::move(excess));
}

void CountedLoop::require_exact(const Linear& linear, Type type) {
  for (const auto& [term, factor] : linear.terms) small_terms_.insert(term);
  const bool is_one_value = linear.constant == 0 && linear.slope == 0 && linear.terms.size() == 1 &&
                            linear.terms.begin()->second == 1 &&
                            (*function_)[linear.terms.begin()->first].type == Type::I32;
  if (type != Type::I32 || is_one_value) return;
  require_at_most(linear, {}, INT32_MAX);
  require_at_most({}, linear, -std::int64_t{INT32_MIN});
}

void CountedLoop::derive(Value value) {
  const Inst& inst = (*function_)[value];
  const CheckedOp* checked = inst.op == Op::AddCheckedU ? nullptr : find_checked(&CheckedOp::checked, inst.op);
  const Op op = checked != nullptr ? checked->result : inst.op;
  const bool is_sum = op == Op::Add || op == Op::Sub;
  if ((!is_sum && op != Op::ExtendS && op != Op::ExtendU && op != Op::Truncate) || inst.type < Type::I32) return;
  const auto left = form_of(inst.args.front());
  const auto right = form_of(inst.args.back());
  if (!left || !right) return;
  const Linear result = is_sum ? combine(*left, *right, op == Op::Add ? 1 : -1) : *left;
  if (!is_simple(result) || result.slope == 0) return;
  linear_[value] = result;
  if (op == Op::ExtendS || op == Op::ExtendU) require_exact(result, Type::I32);
  if (op == Op::ExtendU) require_at_most({}, result, 0);
  if (checked == nullptr) return;
  for (const Linear* part : {&*left, &*right, &result}) require_exact(*part, inst.type);
  settled_[(*home_)[value]] = 0;
}

void CountedLoop::settle(BlockId block) {
  const Inst& branch = function_->terminator(block);
  if (branch.op != Op::Branch) return;
  const Inst& test = (*function_)[branch.args[0]];
  const auto& edges = function_->blocks[block].edges;
  const bool holds = flow_->loops.contains(*loop_, edges[0].target);
  if (holds == flow_->loops.contains(*loop_, edges[1].target) || test.op < Op::Eq || test.op > Op::LtU) return;
  auto lesser = form_of(test.args[0]);
  auto greater = form_of(test.args[1]);
  if (!lesser || !greater || (test.op == Op::Eq && holds)) return;
  const Linear difference = combine(*lesser, *greater, -1);
  if (!is_simple(difference) || difference.slope == 0 || lesser->slope * greater->slope != 0) return;
  // An equality is avoided by staying short of it.
  if (test.op == Op::Eq ? !limits(difference) : !holds) std::swap(lesser, greater);
  require_exact(*lesser, (*function_)[test.args[0]].type);
  require_exact(*greater, (*function_)[test.args[0]].type);
  require_at_most(*lesser, *greater, holds || test.op == Op::Eq ? -1 : 0);
  if (test.op == Op::LtU) require_at_most({}, *lesser, 0);
  is_bounded_ = is_bounded_ || limits(combine(*lesser, *greater, -1));
  settled_[block] = holds ? 0 : 1;
}

bool CountedLoop::analyse(std::size_t counter_index) {
  counter_index_ = counter_index;
  const Value counter = function_->blocks[loop_->header].params[counter_index];
  const Type type = (*function_)[counter].type;
  if (type != Type::I32 && type != Type::I64) return false;
  linear_[counter] = {.slope = 1};
  for (const BlockId block : flow_->loops.blocks(*loop_)) {
    for_each_definition(function_->blocks[block], [&](Value value) { derive(value); });
  }
  for (const EdgeRef way : flow_->cfg.predecessors(loop_->header)) {
    if (!flow_->loops.contains(*loop_, way.from)) continue;
    const Linear* next = linear(edge_at(*function_, way).args[counter_index]);
    if (next == nullptr || next->slope != 1 || !next->terms.empty() || next->constant == 0) return false;
    if ((step_ != 0 && next->constant != step_) || std::abs(next->constant) > kLargestStep) return false;
    step_ = next->constant;
    require_exact(*next, type);
  }
  for (const BlockId block : flow_->loops.blocks(*loop_)) settle(block);
  return is_bounded_;
}

std::optional<std::int64_t> CountedLoop::known_trips(Value start) const {
  const Inst& first = (*function_)[start];
  if (first.op != Op::Const || first.imm <= -kLargest || first.imm >= kLargest) return std::nullopt;
  std::int64_t room = kLargest;
  for (const Linear& constraint : constraints_) {
    if (limits(constraint) && constraint.terms.empty())
      room = std::min(room, -constraint.constant - constraint.slope * first.imm);
  }
  return room < 0 ? 0 : room / std::abs(step_) + 1;
}

Value CountedLoop::compute(Builder& at, const Linear& linear, Value counter, std::int64_t offset) {
  Value sum = at.word(0);
  for (const auto& [term, factor] : linear.terms) sum = at.binary(factor > 0 ? Op::Add : Op::Sub, sum, widen(at, term));
  if (counter != kNone && linear.slope != 0) sum = at.binary(linear.slope > 0 ? Op::Add : Op::Sub, sum, counter);
  return at.with_constant(Op::Add, sum, linear.constant + linear.slope * offset);
}

CountedLoop::Range CountedLoop::guard(Builder& at, Value start, std::int64_t ahead, const Edge& otherwise) const {
  const auto require = [&](Value condition, bool truth) { at.leave_if(condition, !truth, otherwise); };
  boost::container::flat_set<Value> unknowns = small_terms_;
  unknowns.insert(start);
  for (const Value value : unknowns) {
    if (!is_known_small(at.function[value])) require(at.with_constant(Op::LtU, value, kLargest), true);
  }
  const Value first = widen(at, start);
  const bool rises = step_ > 0;
  const auto is_before = [&](Value a, Value b) { return rises ? at.binary(Op::LtS, a, b) : at.binary(Op::LtS, b, a); };
  Value last = kNone;
  for (const Linear& constraint : constraints_) {
    // Solved for the counter, or for zero if that has no part in it.
    const Value bound = compute(at, constraint.slope > 0 ? combine({}, constraint, -1) : constraint, kNone, 0);
    if (limits(constraint)) {
      last = last == kNone ? bound : at.emit(Op::Select, Type::I64, {is_before(bound, last), bound, last});
    } else {
      require(constraint.slope == 0 ? at.binary(Op::LtS, at.word(0), bound) : is_before(first, bound), false);
    }
  }
  last = at.with_constant(Op::Add, last, -ahead * step_);
  require(is_before(last, first), false);
  return {first, last};
}

}  // namespace kiloton::ssa
