// Dominators come from the semi-NCA algorithm of Georgiadis, which stays fast where thousands of blocks share one
// successor. Nothing here recurses.

#include "ssa/cfg.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kiloton::ssa {
namespace {

/// The targets of all edges, packed. Blocks are large, so a search of a huge function would miss the cache at each.
class Successors {
 public:
  explicit Successors(const Function& function) {
    first_.reserve(function.blocks.size() + 1);
    targets_.reserve(2 * function.blocks.size());
    first_.push_back(0);
    for (const Block& block : function.blocks) {
      for (const Edge& edge : block.edges) targets_.push_back(edge.target);
      first_.push_back(static_cast<std::uint32_t>(targets_.size()));
    }
  }

  std::span<const BlockId> operator[](BlockId block) const {
    return {targets_.data() + first_[block], targets_.data() + first_[block + 1]};
  }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<BlockId> targets_;
};

}  // namespace

Cfg::Cfg(const Function& function)
    : position_(function.blocks.size(), kNone),
      first_(function.blocks.size() + 2, 0),
      tree_parent_(function.blocks.size(), kNone) {
  const Successors successors(function);
  // Edges are searched last to first, so that a block's first successor tends to follow it in the order.
  std::vector<std::pair<BlockId, std::size_t>> path;
  const auto discover = [&](BlockId block) {
    position_[block] = 0;
    discovered_.push_back(block);
    path.emplace_back(block, successors[block].size());
  };
  discover(kEntry);
  while (!path.empty()) {
    auto& [block, remaining] = path.back();
    if (remaining == 0) {
      order_.push_back(block);
      path.pop_back();
      continue;
    }
    const BlockId target = successors[block][--remaining];
    ++first_[target + 2];
    if (reachable(target)) continue;
    tree_parent_[target] = block;
    discover(target);
  }
  std::reverse(order_.begin(), order_.end());
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  predecessors_.resize(first_.back());
  for (std::uint32_t position = 0; position < order_.size(); ++position) {
    const BlockId block = order_[position];
    position_[block] = position;
    const std::span<const BlockId> targets = successors[block];
    for (std::uint32_t i = 0; i < targets.size(); ++i) predecessors_[first_[targets[i] + 1]++] = {block, i};
  }
}

Dominators::Dominators(const Cfg& cfg)
    : parent_(cfg.size(), kNone), enter_(cfg.size(), kNone), size_(cfg.size(), 1), preorder_(cfg.order().size()) {
  // Until the end, nodes are depth-first numbers.
  const auto count = static_cast<std::uint32_t>(cfg.discovered_.size());
  std::vector<std::uint32_t> number(cfg.size());
  for (std::uint32_t i = 0; i < count; ++i) number[cfg.discovered_[i]] = i;
  std::vector<std::uint32_t> idom(count, 0);
  for (std::uint32_t i = 1; i < count; ++i) idom[i] = number[cfg.tree_parent_[cfg.discovered_[i]]];
  std::vector<std::uint32_t> ancestor = idom;
  std::vector<std::uint32_t> semi(count);
  std::iota(semi.begin(), semi.end(), 0);
  std::vector<std::uint32_t> least = semi;  // the least semidominator on the compressed path above a node
  std::vector<std::uint32_t> path;
  for (std::uint32_t node = count - 1; node > 0; --node) {
    for (const EdgeRef& edge : cfg.predecessors(cfg.discovered_[node])) {
      const std::uint32_t from = number[edge.from];
      for (std::uint32_t n = from; n > node && ancestor[n] > node; n = ancestor[n]) path.push_back(n);
      for (; !path.empty(); path.pop_back()) {
        const std::uint32_t n = path.back();
        least[n] = std::min(least[n], least[ancestor[n]]);
        ancestor[n] = ancestor[ancestor[n]];
      }
      semi[node] = std::min(semi[node], least[from]);
    }
    least[node] = semi[node];
  }
  for (std::uint32_t node = 1; node < count; ++node) {
    while (idom[node] > semi[node]) idom[node] = idom[idom[node]];
    parent_[cfg.discovered_[node]] = cfg.discovered_[idom[node]];
  }

  for (std::uint32_t i = count - 1; i > 0; --i) size_[parent_[cfg.order()[i]]] += size_[cfg.order()[i]];
  std::vector<std::uint32_t> next_child(cfg.size());
  for (const BlockId block : cfg.order()) {
    enter_[block] = 0;
    if (block != kEntry) {
      enter_[block] = next_child[parent_[block]];
      next_child[parent_[block]] += size_[block];
    }
    next_child[block] = enter_[block] + 1;
    preorder_[enter_[block]] = block;
  }
}

BlockId Dominators::common(BlockId a, BlockId b) const {
  if (enter_[b] < enter_[a]) std::swap(a, b);
  while (!dominates(a, b)) a = parent_[a];
  return a;
}

Loops::Loops(const Cfg& cfg, const Dominators& dominators) : loop_of_(cfg.size(), kNone), position_(cfg.size(), kNone) {
  find(cfg, dominators);
  arrange(cfg);
}

void Loops::find(const Cfg& cfg, const Dominators& dominators) {
  std::vector<LoopId> outermost;
  std::vector<BlockId> work;
  for (auto header = cfg.order().rbegin(); header != cfg.order().rend(); ++header) {
    for (const EdgeRef& edge : cfg.predecessors(*header)) {
      if (dominators.dominates(*header, edge.from)) work.push_back(edge.from);
    }
    if (work.empty()) continue;
    const auto loop = static_cast<LoopId>(loops_.size());
    loops_.push_back({*header});
    outermost.push_back(loop);
    loop_of_[*header] = loop;
    while (!work.empty()) {
      BlockId block = work.back();
      work.pop_back();
      if (LoopId inner = loop_of_[block]; inner != kNone) {
        while (outermost[inner] != inner) inner = outermost[inner] = outermost[outermost[inner]];
        if (inner == loop) continue;
        loops_[inner].parent = outermost[inner] = loop;
        loops_[loop].innermost = false;
        block = loops_[inner].header;
      } else {
        loop_of_[block] = loop;
      }
      for (const EdgeRef& edge : cfg.predecessors(block)) work.push_back(edge.from);
    }
  }
}

void Loops::arrange(const Cfg& cfg) {
  std::vector<std::uint32_t> sizes(loops_.size(), 0);
  for (const BlockId block : cfg.order()) {
    if (of(block) != kNone) ++sizes[of(block)];
  }
  for (LoopId loop = 0; loop < loops_.size(); ++loop) {
    if (loops_[loop].parent != kNone) sizes[loops_[loop].parent] += sizes[loop];
  }
  // A loop's `end` is its next free position until all its blocks are placed.
  std::uint32_t outer_end = 0;
  const auto end_of = [&](LoopId loop) -> std::uint32_t& { return loop == kNone ? outer_end : loops_[loop].end; };
  order_.resize(cfg.order().size());
  for (const BlockId block : cfg.order()) {
    if (is_header(block)) {
      Loop& loop = loops_[of(block)];
      loop.begin = loop.end = end_of(loop.parent);
      end_of(loop.parent) += sizes[of(block)];
    }
    position_[block] = end_of(of(block))++;
    order_[position_[block]] = block;
  }
}

std::vector<BlockId> defining_blocks(const Function& function) {
  std::vector<BlockId> home(function.values.size(), kNone);
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for_each_definition(function.blocks[block], [&](Value value) { home[value] = block; });
  }
  return home;
}

std::vector<BlockId> find_stretches(const Function& function, const Cfg& cfg) {
  std::vector<BlockId> stretch(cfg.size(), kNone);
  for (const BlockId block : cfg.order()) {
    const auto ways_in = cfg.predecessors(block);
    const bool continues = !ways_in.empty() && std::all_of(ways_in.begin(), ways_in.end(), [&](EdgeRef way) {
      return stretch[way.from] == stretch[ways_in[0].from] && !is_call(function.terminator(way.from).op);
    });
    stretch[block] = continues ? stretch[ways_in[0].from] : block;
  }
  return stretch;
}

std::vector<std::uint32_t> count_uses(const Function& function) {
  std::vector<std::uint32_t> uses(function.values.size(), 0);
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for_each_use(function, block, [&](Value value) { ++uses[value]; });
  }
  return uses;
}

}  // namespace kiloton::ssa
