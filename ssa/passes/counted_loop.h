#pragma once

// A loop with a counter that moves by a constant. Values that are the counter plus or minus invariants are `linear`.
// A test of linear values passes for a whole range of the counter, so one guard ahead of the loop can stand for all.

#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <optional>
#include <vector>

#include "ssa/builder.h"

namespace kiloton::ssa {

/// slope * counter + constant + the sum of each term times its factor. It equals a value modulo that value's width.
struct Linear {
  int slope = 0;
  boost::container::flat_map<Value, int> terms = {};
  std::int64_t constant = 0;
};

class CountedLoop {
 public:
  /// Empty unless some test bounds the counter. `home` gives each value's block.
  static std::optional<CountedLoop> find(Function& function, const Flow& flow, const std::vector<BlockId>& home,
                                         const Loop& loop);

  const Loop& loop() const { return *loop_; }
  std::size_t counter_index() const { return counter_index_; }
  std::int64_t step() const { return step_; }
  bool is_invariant(Value value) const;
  /// Null unless the value is linear, and depends on the counter.
  const Linear* linear(Value value) const;
  /// The edge that a block's test takes while the guard holds, or kNone.
  std::uint32_t settled_edge(BlockId block) const;
  std::size_t settled_tests() const { return settled_.size(); }
  /// How many trips the guard admits from `start`, if that is a constant.
  std::optional<std::int64_t> known_trips(Value start) const;

  /// The counter's first value, and the last that passes every settled test. Both are I64.
  struct Range {
    Value first;
    Value last;
  };
  /// Leaves by `otherwise` unless the trips from `start` to `ahead` steps on all pass. `last` is that much earlier.
  Range guard(Builder& at, Value start, std::int64_t ahead, const Edge& otherwise) const;
  /// The I64 value of `linear` when the counter is `counter` + `offset`. With kNone it leaves the counter out.
  static Value compute(Builder& at, const Linear& linear, Value counter, std::int64_t offset);

 private:
  CountedLoop(Function& function, const Flow& flow, const std::vector<BlockId>& home, const Loop& loop)
      : function_(&function), flow_(&flow), home_(&home), loop_(&loop) {}

  bool analyse(std::size_t counter_index);
  std::optional<Linear> form_of(Value value) const;
  void derive(Value value);
  void settle(BlockId block);
  void require_at_most(const Linear& left, const Linear& right, std::int64_t slack);
  void require_exact(const Linear& linear, Type type);
  bool limits(const Linear& constraint) const { return constraint.slope * step_ > 0; }

  Function* function_;
  const Flow* flow_;
  const std::vector<BlockId>* home_;
  const Loop* loop_;
  std::size_t counter_index_ = 0;
  std::int64_t step_ = 0;
  bool is_bounded_ = false;
  boost::container::flat_map<Value, Linear> linear_;
  boost::container::flat_map<BlockId, std::uint32_t> settled_;
  std::vector<Linear> constraints_;                // each must be at most zero
  boost::container::flat_set<Value> small_terms_;  // of every sum that must not wrap
};

}  // namespace kiloton::ssa
