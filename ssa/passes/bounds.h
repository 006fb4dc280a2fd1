#pragma once

#include <vector>

#include "ssa/function.h"

namespace kiloton::ssa {

/// Wide enough that sums and products of 64-bit numbers are exact.
__extension__ using Exact = __int128;

/// Of a word read as a signed number.
struct Interval {
  Exact low;
  Exact high;

  bool within(const Interval& other) const { return low >= other.low && high <= other.high; }
};

Interval whole_range(Type type);

/// What is known of integers at some point of a walk down the dominator tree: an interval for each, and facts of the
/// form x <= y + k. A value that is another plus a constant, with no wrapping, shares that one's facts.
class Bounds {
 public:
  explicit Bounds(const Function& function);

  Interval of(Value value) const;
  /// The unwrapped result of Add, Sub or Mul.
  Interval exact(Op op, Value left, Value right) const;
  /// Whether left <= right + slack.
  bool proves_at_most(Value left, Value right, Exact slack) const;

  /// Learns what an instruction says of its result. If `is_exact`, it is an `op` that does not wrap.
  void define(Value value, Op op, bool is_exact);
  void narrow(Value value, Interval interval);
  void learn_at_most(Value left, Value right, Exact slack);

  /// Forgets what was learnt since `mark` was taken.
  std::size_t mark() const { return trail_.size(); }
  void forget(std::size_t mark);

 private:
  struct Known {
    Value base;
    Exact offset;
    Interval interval;
    std::uint32_t last_fact;
  };
  struct Fact {
    Value upper;
    Exact slack;
    std::uint32_t previous;
  };
  struct Change {
    Value value;
    Interval interval;
    std::uint32_t last_fact;
  };

  void define_exact(Value value, Op op, Value left, Value right);
  void define_division(Value value, const Inst& inst);
  void alias(Value value, Value other, Exact offset);
  Known& change(Value base);
  bool search(Value from, Value to, Exact slack, int& budget) const;

  const Function& function_;
  std::vector<Known> known_;
  std::vector<Fact> facts_;
  std::vector<Change> trail_;
};

}  // namespace kiloton::ssa
