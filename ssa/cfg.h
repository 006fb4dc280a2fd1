#pragma once

// Snapshots of a function's flow graph. None is updated when the function changes.

#include <cstdint>
#include <span>
#include <vector>

#include "ssa/function.h"

namespace kiloton::ssa {

struct EdgeRef {
  BlockId from;
  std::uint32_t index;
};

inline Edge& edge_at(Function& function, EdgeRef ref) { return function.blocks[ref.from].edges[ref.index]; }
inline const Edge& edge_at(const Function& function, EdgeRef ref) { return function.blocks[ref.from].edges[ref.index]; }

/// The reachable blocks and their predecessors.
class Cfg {
 public:
  explicit Cfg(const Function& function);

  /// Reverse postorder.
  const std::vector<BlockId>& order() const { return order_; }
  std::uint32_t position(BlockId block) const { return position_[block]; }
  bool reachable(BlockId block) const { return position_[block] != kNone; }
  /// True of at least one edge of every cycle.
  bool retreats(BlockId from, BlockId to) const { return position_[to] <= position_[from]; }
  bool is_loop_head(BlockId block) const {
    return !predecessors(block).empty() && retreats(predecessors(block).back().from, block);
  }
  /// In reverse postorder.
  std::span<const EdgeRef> predecessors(BlockId block) const {
    return {predecessors_.data() + first_[block], predecessors_.data() + first_[block + 1]};
  }
  std::size_t size() const { return position_.size(); }

 private:
  friend class Dominators;

  std::vector<BlockId> order_;
  std::vector<std::uint32_t> position_;
  std::vector<std::uint32_t> first_;
  std::vector<EdgeRef> predecessors_;
  std::vector<BlockId> discovered_;   // depth-first preorder
  std::vector<BlockId> tree_parent_;  // in that search
};

class Dominators {
 public:
  explicit Dominators(const Cfg& cfg);

  /// kNone for the entry.
  BlockId parent(BlockId block) const { return parent_[block]; }
  /// A block dominates itself. Both must be reachable.
  bool dominates(BlockId above, BlockId below) const { return enter_[below] - enter_[above] < size_[above]; }
  BlockId common(BlockId a, BlockId b) const;
  /// A preorder of the tree, in which only retreating edges lead backwards.
  const std::vector<BlockId>& preorder() const { return preorder_; }

 private:
  std::vector<BlockId> parent_;
  std::vector<std::uint32_t> enter_;
  std::vector<std::uint32_t> size_;
  std::vector<BlockId> preorder_;
};

using LoopId = std::uint32_t;

struct Loop {
  BlockId header;
  LoopId parent = kNone;
  std::uint32_t begin = 0;  // its blocks, as a range of Loops::order()
  std::uint32_t end = 0;
  bool innermost = true;
};

/// Natural loops. A cycle with several entries is not one.
class Loops {
 public:
  Loops(const Cfg& cfg, const Dominators& dominators);

  /// Inner loops come before those that contain them.
  const std::vector<Loop>& all() const { return loops_; }
  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  /// The innermost loop around a block, or kNone.
  LoopId of(BlockId block) const { return loop_of_[block]; }
  bool is_header(BlockId block) const { return of(block) != kNone && loops_[of(block)].header == block; }
  /// Blocks made after the snapshot are in no loop.
  bool contains(const Loop& loop, BlockId block) const {
    return block < position_.size() && position_[block] - loop.begin < loop.end - loop.begin;
  }
  /// A reverse postorder in which the blocks of each loop lie together, header first.
  const std::vector<BlockId>& order() const { return order_; }
  std::uint32_t position(BlockId block) const { return position_[block]; }
  std::span<const BlockId> blocks(const Loop& loop) const {
    return {order_.data() + loop.begin, order_.data() + loop.end};
  }

 private:
  void find(const Cfg& cfg, const Dominators& dominators);
  void arrange(const Cfg& cfg);

  std::vector<Loop> loops_;
  std::vector<LoopId> loop_of_;
  std::vector<BlockId> order_;
  std::vector<std::uint32_t> position_;
};

struct Flow {
  explicit Flow(const Function& function) : cfg(function), dominators(cfg), loops(cfg, dominators) {}

  Cfg cfg;
  Dominators dominators;
  Loops loops;
};

/// The block that defines each value, or kNone for one that floats.
std::vector<BlockId> defining_blocks(const Function& function);

/// Names each stretch of blocks with no call or cycle in it by its first block.
std::vector<BlockId> find_stretches(const Function& function, const Cfg& cfg);

std::vector<std::uint32_t> count_uses(const Function& function);

/// Calls `visit` on each use in a block: by its instructions, its terminator and its edges.
template <typename AnyFunction, typename Visit>
void for_each_use(AnyFunction& function, BlockId id, const Visit& visit) {
  auto& block = function.blocks[id];
  for (const Value value : block.insts) {
    for (auto& arg : function[value].args) visit(arg);
  }
  for (auto& arg : function[block.terminator].args) visit(arg);
  for (auto& edge : block.edges) {
    for (auto& arg : edge.args) visit(arg);
  }
}

/// Calls `visit` on each value that a block defines, in order.
template <typename Visit>
void for_each_definition(const Block& block, const Visit& visit) {
  for (const Value value : block.params) visit(value);
  for (const Value value : block.insts) visit(value);
  visit(block.terminator);
}

}  // namespace kiloton::ssa
