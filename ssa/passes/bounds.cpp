#include "ssa/passes/bounds.h"

#include <algorithm>
#include <bit>

#include "abi/limits.h"
#include "ssa/effects.h"

namespace kiloton::ssa {
namespace {

constexpr Exact kLongestSequence = Exact{1} << KT_LENGTH_BITS;
constexpr int kSearchBudget = 24;

Exact all_ones_up_to(Exact number) { return (Exact{1} << std::bit_width(static_cast<std::uint64_t>(number))) - 1; }

}  // namespace

Interval whole_range(Type type) {
  const Exact half = Exact{1} << (std::max(bits_of(type), 1U) - 1);
  return {-half, half - 1};
}

Bounds::Bounds(const Function& function) : function_(function) {
  known_.reserve(function.values.size());
  for (const Inst& inst : function.values) {
    const Interval interval = inst.op == Op::Const ? Interval{inst.imm, inst.imm} : whole_range(inst.type);
    known_.push_back({static_cast<Value>(known_.size()), 0, interval, kNone});
  }
}

Interval Bounds::of(Value value) const {
  const Known& known = known_[value];
  const Interval& base = known_[known.base].interval;
  const Interval whole = whole_range(function_[value].type);
  return {std::max(base.low + known.offset, whole.low), std::min(base.high + known.offset, whole.high)};
}

Interval Bounds::exact(Op op, Value left, Value right) const {
  const Interval a = of(left);
  const Interval b = of(right);
  if (op == Op::Add) return {a.low + b.low, a.high + b.high};
  if (op == Op::Sub)
    return {proves_at_most(right, left, 0) ? std::max<Exact>(0, a.low - b.high) : a.low - b.high, a.high - b.low};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

bool Bounds::search(Value from, Value to, Exact slack, int& budget) const {
  if (from == to) return slack >= 0;
  if (known_[from].interval.high <= known_[to].interval.low + slack) return true;
  for (std::uint32_t fact = known_[from].last_fact; fact != kNone && budget > 0; fact = facts_[fact].previous) {
    --budget;
    if (search(facts_[fact].upper, to, slack - facts_[fact].slack, budget)) return true;
  }
  return false;
}

bool Bounds::proves_at_most(Value left, Value right, Exact slack) const {
  int budget = kSearchBudget;
  return of(left).high <= of(right).low + slack ||
         search(known_[left].base, known_[right].base, slack + known_[right].offset - known_[left].offset, budget);
}

Bounds::Known& Bounds::change(Value base) {
  trail_.push_back({base, known_[base].interval, known_[base].last_fact});
  return known_[base];
}

void Bounds::forget(std::size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    known_[trail_.back().value].interval = trail_.back().interval;
    known_[trail_.back().value].last_fact = trail_.back().last_fact;
  }
}

void Bounds::narrow(Value value, Interval interval) {
  const Exact offset = known_[value].offset;
  const Interval old = known_[known_[value].base].interval;
  const Interval both = {std::max(old.low, interval.low - offset), std::min(old.high, interval.high - offset)};
  // An empty interval means dead code, of which it is simplest to learn nothing.
  if (!old.within(both) && both.low <= both.high) change(known_[value].base).interval = both;
}

void Bounds::learn_at_most(Value left, Value right, Exact slack) {
  narrow(left, {of(left).low, of(right).high + slack});
  narrow(right, {of(left).low - slack, of(right).high});
  const Value lower = known_[left].base;
  const Value upper = known_[right].base;
  if (lower == upper || function_.is_constant(lower) || function_.is_constant(upper)) return;
  facts_.push_back({upper, slack + known_[right].offset - known_[left].offset, known_[lower].last_fact});
  change(lower).last_fact = static_cast<std::uint32_t>(facts_.size() - 1);
}

void Bounds::alias(Value value, Value other, Exact offset) {
  known_[value].base = known_[other].base;
  known_[value].offset = known_[other].offset + offset;
}

void Bounds::define_exact(Value value, Op op, Value left, Value right) {
  if (op == Op::Add && function_.is_constant(right)) return alias(value, left, function_[right].imm);
  narrow(value, exact(op, left, right));
  if (op == Op::Sub && of(right).low >= 0) learn_at_most(value, left, -of(right).low);
  if (op == Op::Add && of(right).low >= 0) learn_at_most(left, value, -of(right).low);
}

void Bounds::define_division(Value value, const Inst& inst) {
  const Interval a = of(inst.args[0]);
  const Interval b = of(inst.args[1]);
  const bool is_natural = a.low >= 0 || inst.op == Op::RemU;
  if (b.low <= 0) return;
  if (inst.op == Op::RemS || inst.op == Op::RemU) {
    narrow(value, {is_natural ? 0 : 1 - b.high, b.high - 1});
    learn_at_most(value, inst.args[1], -1);
  } else if (is_natural) {
    narrow(value, {a.low / b.high, a.high / b.low});
    learn_at_most(value, inst.args[0], 0);
  } else if (inst.op == Op::DivS) {
    narrow(value, {a.low / b.low, std::max<Exact>(a.high, 0) / b.low});
  }
}

void Bounds::define(Value value, Op op, bool is_exact) {
  const Inst& inst = function_[value];
  if (inst.args.empty() || is_real(inst.type)) return;
  const Value left = inst.args[0];
  const Value right = inst.args.back();
  if (is_exact) return define_exact(value, op, left, right);
  if (has(op, kCompares)) return narrow(value, {0, 1});
  const Interval a = of(left);
  const Interval b = of(right);
  const Interval whole = whole_range(inst.type);
  const bool is_small_count = b.low == b.high && b.low > 0 && b.low < bits_of(inst.type);
  switch (op) {
    case Op::Load:
      if (is_length(inst)) narrow(value, {0, kLongestSequence});
      return;
    case Op::ExtendS:
      return alias(value, left, 0);
    case Op::ExtendU:
      return a.low >= 0 ? alias(value, left, 0) : narrow(value, {0, 2 * whole_range(function_[left].type).high + 1});
    case Op::Truncate:
      if (a.within(whole)) return alias(value, left, 0);
      if (a.low >= 0) learn_at_most(value, left, 0);
      return;
    case Op::And:
      for (const Value arg : inst.args) {
        if (of(arg).low < 0) continue;
        narrow(value, {0, whole.high});
        learn_at_most(value, arg, 0);
      }
      return;
    case Op::Or:
    case Op::Xor:
      if (a.low >= 0 && b.low >= 0) narrow(value, {0, all_ones_up_to(std::max(a.high, b.high))});
      return;
    case Op::Shl:
      if (!is_small_count) return;
      if (const Interval shifted = {a.low * (Exact{1} << b.low), a.high * (Exact{1} << b.low)}; shifted.within(whole))
        narrow(value, shifted);
      return;
    case Op::ShrS:
    case Op::ShrU:
      if (!is_small_count) return;
      if (a.low >= 0) learn_at_most(value, left, 0);
      return narrow(value, a.low >= 0 || op == Op::ShrS ? Interval{a.low >> b.low, a.high >> b.low}
                                                        : Interval{0, (2 * whole.high + 1) >> b.low});
    case Op::DivS:
    case Op::DivU:
    case Op::RemS:
    case Op::RemU:
      return define_division(value, inst);
    case Op::Select:
      return narrow(value, {std::min(of(inst.args[1]).low, b.low), std::max(of(inst.args[1]).high, b.high)});
    default:
      return;
  }
}

}  // namespace kiloton::ssa
