#include "ssa/tidy.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ssa/builder.h"
#include "ssa/cfg.h"

namespace kiloton::ssa {
namespace {

class Tidier {
 public:
  explicit Tidier(Function& function)
      : function_(function), cfg_(function), alias_(function.values.size()), uses_(function.values.size(), 0) {
    for (Value value = 0; value < alias_.size(); ++value) {
      alias_[value] = function[value].op == Op::Copy ? function[value].args[0] : value;
    }
  }

  /// Returns whether a branch went away, which may leave more to do.
  bool run() {
    while (alias_trivial_params()) {
    }
    mark_used();
    for (const BlockId block : cfg_.order()) sweep_edges(block);
    for (const BlockId block : cfg_.order()) sweep_definitions(block);
    return skip_empty_blocks();
  }

 private:
  Value find(Value value) {
    while (alias_[value] != value) value = alias_[value] = alias_[alias_[value]];
    return value;
  }

  bool is_landing(BlockId block) const {
    return block != kEntry && is_call(function_.terminator(cfg_.predecessors(block)[0].from).op);
  }
  bool has_free_params(BlockId block) const {
    return !function_.blocks[block].params.empty() && block != kEntry && !is_landing(block);
  }

  Value only_argument(BlockId block, std::size_t index) {
    const Value param = function_.blocks[block].params[index];
    Value only = kNone;
    for (const EdgeRef ref : cfg_.predecessors(block)) {
      const Value arg = find(edge_at(function_, ref).args[index]);
      if (arg == param || arg == only) continue;
      if (only != kNone) return kNone;
      only = arg;
    }
    return only;
  }

  bool alias_trivial_params() {
    bool changed = false;
    for (const BlockId block : cfg_.order()) {
      if (!has_free_params(block)) continue;
      const Values& params = function_.blocks[block].params;
      for (std::size_t i = 0; i < params.size(); ++i) {
        const Value only = alias_[params[i]] == params[i] ? only_argument(block, i) : kNone;
        if (only == kNone) continue;
        alias_[params[i]] = only;
        changed = true;
      }
    }
    return changed;
  }

  void mark_used() {
    std::vector<EdgeRef> place(alias_.size(), {kNone, 0});  // of a parameter that edges feed
    std::vector<Value> work;
    for (const BlockId id : cfg_.order()) {
      const Block& block = function_.blocks[id];
      if (has_free_params(id)) {
        for (std::uint32_t i = 0; i < block.params.size(); ++i) place[block.params[i]] = {id, i};
      }
      for (const Value value : block.insts) {
        if (has(function_[value].op, kEffect) && uses_[value]++ == 0) work.push_back(value);
      }
      ++uses_[block.terminator];
      work.push_back(block.terminator);
    }
    const auto use = [&](Value& arg) {
      arg = find(arg);
      if (uses_[arg]++ == 0) work.push_back(arg);
    };
    while (!work.empty()) {
      const Value value = work.back();
      work.pop_back();
      for (Value& arg : function_[value].args) use(arg);
      if (place[value].from == kNone) continue;
      for (const EdgeRef ref : cfg_.predecessors(place[value].from)) {
        use(edge_at(function_, ref).args[place[value].index]);
      }
    }
  }

  void sweep_edges(BlockId block) {
    for (Edge& edge : function_.blocks[block].edges) {
      if (edge.args.empty()) continue;
      const Values& params = function_.blocks[edge.target].params;
      std::size_t kept = 0;
      for (std::size_t i = 0; i < edge.args.size(); ++i) {
        if (uses_[params[i]] != 0) edge.args[kept++] = edge.args[i];
      }
      edge.args.resize(kept);
    }
  }

  void sweep_definitions(BlockId id) {
    Block& block = function_.blocks[id];
    const auto unused = [&](Value value) { return uses_[value] == 0; };
    std::erase_if(block.insts, unused);
    if (has_free_params(id)) {
      block.params.erase(std::remove_if(block.params.begin(), block.params.end(), unused), block.params.end());
    } else if (id != kEntry) {
      while (!block.params.empty() && unused(block.params.back())) block.params.pop_back();
    }
  }

  /// True of a block that only jumps on, and whose parameters nothing else reads.
  bool only_forwards(BlockId id) const {
    const Block& block = function_.blocks[id];
    if (!block.insts.empty() || function_[block.terminator].op != Op::Jump) return false;
    const Values& passed = block.edges[0].args;
    constexpr std::size_t kMostParams = 32;  // the search below is quadratic
    return block.params.size() <= kMostParams && std::all_of(block.params.begin(), block.params.end(), [&](Value p) {
             return std::cmp_equal(uses_[p], std::count(passed.begin(), passed.end(), p));
           });
  }

  void skip(Edge& edge) {
    const Block& middle = function_.blocks[edge.target];
    Values args = middle.edges[0].args;
    for (Value& arg : args) {
      const auto param = std::find(middle.params.begin(), middle.params.end(), arg);
      if (param != middle.params.end()) arg = edge.args[param - middle.params.begin()];
      ++uses_[arg];
    }
    for (const Value arg : edge.args) --uses_[arg];
    edge.args = std::move(args);
    edge.target = middle.edges[0].target;
  }

  /// Goes from last to first, so that each target already skips what follows it.
  bool skip_empty_blocks() {
    bool folded = false;
    std::vector<bool> skippable(cfg_.size());
    for (auto id = cfg_.order().rbegin(); id != cfg_.order().rend(); ++id) {
      const Op op = function_.terminator(*id).op;
      if (is_call(op)) continue;
      auto& edges = function_.blocks[*id].edges;
      for (Edge& edge : edges) {
        if (skippable[edge.target]) skip(edge);
      }
      const auto same = [&](const Edge& edge) { return edge.target == edges[0].target && edge.args == edges[0].args; };
      if ((op == Op::Branch || op == Op::Switch) && std::all_of(edges.begin(), edges.end(), same)) {
        keep_only_edge(function_, *id, 0);
        folded = true;
      }
      skippable[*id] = only_forwards(*id) && edges[0].target != *id;
    }
    return folded;
  }

  Function& function_;
  Cfg cfg_;
  std::vector<Value> alias_;
  std::vector<std::uint32_t> uses_;
};

void merge_runs(Function& function) {
  const Cfg cfg(function);
  for (const BlockId id : cfg.order()) {
    Block& block = function.blocks[id];
    while (block.terminator != kNone && function[block.terminator].op == Op::Jump) {
      const Edge edge = block.edges[0];
      if (cfg.predecessors(edge.target).size() != 1) break;
      Block next = std::exchange(function.blocks[edge.target], {});
      for (std::size_t i = 0; i < edge.args.size(); ++i) replace(function, next.params[i], edge.args[i]);
      block.insts.insert(block.insts.end(), next.insts.begin(), next.insts.end());
      block.terminator = next.terminator;
      block.edges = std::move(next.edges);
    }
  }
}

void renumber(Function& function) {
  const Cfg cfg(function);
  std::vector<Value> number(function.values.size(), kNone);
  std::vector<BlockId> position(function.blocks.size());
  std::vector<Value> order;
  const auto define = [&](Value value) {
    number[value] = static_cast<Value>(order.size());
    order.push_back(value);
  };
  for (BlockId i = 0; i < cfg.order().size(); ++i) {
    position[cfg.order()[i]] = i;
    for_each_definition(function.blocks[cfg.order()[i]], define);
  }
  std::vector<Block> blocks;
  blocks.reserve(cfg.order().size());
  for (const BlockId id : cfg.order()) {
    for_each_use(function, id, [&](Value& arg) {
      arg = without_copies(function, arg);
      if (number[arg] == kNone) define(arg);
      arg = number[arg];
    });
    Block& block = blocks.emplace_back(std::move(function.blocks[id]));
    for (Value& value : block.params) value = number[value];
    for (Value& value : block.insts) value = number[value];
    block.terminator = number[block.terminator];
    for (Edge& edge : block.edges) edge.target = position[edge.target];
  }
  std::vector<Inst> values;
  values.reserve(order.size() + order.size() / 4);
  for (const Value value : order) values.push_back(std::move(function[value]));
  function.values = std::move(values);
  function.blocks = std::move(blocks);
  function.reindex_floating();
}

}  // namespace

void tidy(Function& function) {
  constexpr int kMostRounds = 3;
  for (int round = 0; round < kMostRounds && Tidier(function).run();) ++round;
  merge_runs(function);
  renumber(function);
}

}  // namespace kiloton::ssa
