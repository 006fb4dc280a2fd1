#pragma once

#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

namespace kiloton::machine {

/// Follows up to 64 variables at once from their reads back to their writes. Each is a bit of a mask. Later blocks are
/// taken first, so where blocks are numbered in the order in which they run, the variables travel together.
class BackwardFlow {
 public:
  using Mask = std::uint64_t;
  static constexpr unsigned kWidth = 64;

  explicit BackwardFlow(std::size_t blocks = 0) : states_(blocks) {}

  void note_writes(std::uint32_t block, Mask variables) { touch(block).written |= variables; }
  Mask writes(std::uint32_t block) const { return states_[block].written; }

  void make_live(std::uint32_t block, Mask variables) {
    variables &= ~states_[block].live;
    if (variables == 0) return;
    State& state = touch(block);
    if (state.waiting == 0) pending_.push(block);
    state.live |= variables;
    state.waiting |= variables;
  }

  /// Calls `visit(block, variables)` for what has become live on entry to each block. That may make more live.
  template <typename Visit>
  void run(const Visit& visit) {
    while (!pending_.empty()) {
      const std::uint32_t block = pending_.top();
      pending_.pop();
      visit(block, std::exchange(states_[block].waiting, 0));
    }
  }

  /// Frees the bits for other variables.
  void clear() {
    for (const std::uint32_t block : touched_) states_[block] = {};
    touched_.clear();
    pending_ = {};
  }

 private:
  struct State {
    Mask written = 0;
    Mask live = 0;
    Mask waiting = 0;
  };

  State& touch(std::uint32_t block) {
    if ((states_[block].written | states_[block].live) == 0) touched_.push_back(block);
    return states_[block];
  }

  std::vector<State> states_;
  std::vector<std::uint32_t> touched_;
  std::priority_queue<std::uint32_t> pending_;
};

}  // namespace kiloton::machine
