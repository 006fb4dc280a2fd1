// Variables are solved one at a time, each at a cost in proportion to the blocks where it is live. One that only
// one block writes needs no solving, and nor does one that goes on a shelf.
//
// 1. Walk back from its reads, stopping at writes, to mark the blocks that it is live into.
// 2. Carry each written value forward through those blocks, for as long as the writer strictly dominates them. A block
//    that it reaches but does not dominate takes a parameter, which is carried forward in turn. Writers are taken from
//    the bottom of the dominator tree up, as in Sreedhar and Gao's algorithm, so each block is visited once.
//
// A slot may hold a pointer in one part of a function and a word in another. A parameter is a Ptr if it can reach a
// read of a pointer, so step 1 starts from those reads.

#include "ssa/lift/variables.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <span>
#include <stdexcept>
#include <utility>

#include "ssa/cfg.h"

namespace kiloton::ssa::lifting {
namespace {

class Solver {
 public:
  Solver(Function& function, const Cfg& cfg)
      : function_(function),
        cfg_(cfg),
        dominators_(cfg_),
        marks_(function.blocks.size()),
        replacement_(function.values.size()) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
    std::uint32_t rank = 0;
    for (const BlockId block : dominators_.preorder()) marks_[block].rank = rank++;
  }

  void solve(Accesses accesses) {
    const auto [reads, writes] = accesses;
    if (writes.size() == 1) {
      for (const Access& read : reads) replacement_[read.value] = writes[0].value;
      return;
    }
    variable_ = reads.front().variable;
    for (const Access& write : writes) {
      marks_[write.block].written = variable_;
      marks_[write.block].on_exit = write.value;
      writers_.push(marks_[write.block].rank);
    }
    for (const bool pointers : {true, false}) {
      for (const Access& read : reads) {
        if ((function_[read.value].type == Type::Ptr) == pointers) mark_live(read.block, function_[read.value].type);
      }
    }
    while (!writers_.empty()) {
      const BlockId writer = dominators_.preorder()[writers_.top()];
      writers_.pop();
      carry_forward(writer);
    }
    for (const BlockId join : joins_) {
      for (const EdgeRef edge : cfg_.predecessors(join))
        edge_at(function_, edge).args.push_back(marks_[edge.from].on_exit);
    }
    joins_.clear();
    for (const Access& read : reads) replacement_[read.value] = marks_[read.block].on_entry;
  }

  void replace_stand_ins() {
    for (const BlockId block : cfg_.order()) {
      for_each_use(function_, block, [&](Value& use) { use = resolve(use); });
    }
  }

 private:
  struct Mark {
    std::uint32_t rank = 0;
    std::uint32_t written = kNone;  // this and the next hold the latest variable of which they are true
    std::uint32_t live = kNone;
    Type type = Type::None;
    Value on_entry = kNone;
    Value on_exit = kNone;
  };

  void mark_live(BlockId start, Type type) {
    for (pending_.push_back(start); !pending_.empty();) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      Mark& mark = marks_[block];
      if (mark.live == variable_) continue;
      if (block == kEntry) throw std::logic_error("a variable of " + function_.name + " is read before it is written");
      mark.live = variable_;
      mark.type = type;
      mark.on_entry = kNone;
      for (const EdgeRef edge : cfg_.predecessors(block)) {
        if (marks_[edge.from].written != variable_) pending_.push_back(edge.from);
      }
    }
  }

  void carry_forward(BlockId writer) {
    for (pending_.push_back(writer); !pending_.empty();) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      for (const Edge& edge : function_.blocks[block].edges) {
        Mark& mark = marks_[edge.target];
        if (mark.live != variable_ || mark.on_entry != kNone) continue;
        const bool joins = edge.target == writer || !dominators_.dominates(writer, edge.target);
        mark.on_entry = joins ? function_.add_param(edge.target, mark.type) : marks_[writer].on_exit;
        if (joins) joins_.push_back(edge.target);
        if (mark.written == variable_) continue;
        mark.on_exit = mark.on_entry;
        if (joins) {
          writers_.push(mark.rank);
        } else {
          pending_.push_back(edge.target);
        }
      }
    }
  }

  /// A stand-in may be replaced by another, from a block above it.
  Value resolve(Value value) {
    Value found = value;
    while (found < replacement_.size() && replacement_[found] != found) found = replacement_[found];
    while (value != found) value = std::exchange(replacement_[value], found);
    return found;
  }

  Function& function_;
  const Cfg& cfg_;
  Dominators dominators_;
  std::vector<Mark> marks_;
  std::vector<Value> replacement_;
  std::uint32_t variable_ = kNone;
  std::priority_queue<std::uint32_t> writers_;  // by rank
  std::vector<BlockId> pending_;
  std::vector<BlockId> joins_;
};

/// Each stand-in becomes a Fetch. Values were numbered as they were made, so its number gives its place in its block.
void put_on_shelves(Function& function, std::span<const Accesses> variables) {
  if (variables.empty()) return;
  for (std::uint32_t shelf = 0; shelf < variables.size(); ++shelf) {
    for (const Access& write : variables[shelf].writes)
      function.append(write.block, {.op = Op::Shelve, .aux = shelf, .args = {write.value}});
    for (const Access& read : variables[shelf].reads) {
      function[read.value].op = Op::Fetch;
      function[read.value].aux = shelf;
      function.blocks[read.block].insts.push_back(read.value);
    }
  }
  for (Block& block : function.blocks) std::ranges::sort(block.insts);
}

}  // namespace

Variables::Latest& Variables::latest(std::uint64_t key) {
  return latest_.try_emplace(key, Latest{static_cast<std::uint32_t>(latest_.size())}).first->second;
}

Value Variables::read(BlockId block, std::uint64_t key, Type type) {
  Latest& state = latest(key);
  if (state.block != block) {
    state = {state.variable, block, function_.make({.op = Op::Param, .type = type})};
    reads_.push_back({state.variable, block, state.value});
  } else if (state.write == kNone && type == Type::Ptr) {
    function_[state.value].type = type;
  }
  return state.value;
}

void Variables::write(BlockId block, std::uint64_t key, Value value) {
  Latest& state = latest(key);
  if (state.block != block || state.write == kNone) {
    state.write = static_cast<std::uint32_t>(writes_.size());
    writes_.push_back({state.variable, block, value});
  }
  state.block = block;
  state.value = writes_[state.write].value = value;
}

void Variables::finish(std::size_t shelf_reach) {
  if (reads_.empty()) return;
  const Cfg cfg(function_);
  Solver solver(function_, cfg);
  std::vector<Accesses> reassigned;
  for (const Accesses variable : group_by_variable(reads_, writes_)) {
    if (variable.writes.size() == 1) {
      solver.solve(variable);
    } else {
      reassigned.push_back(variable);
    }
  }
  put_on_shelves(function_, choose_for_shelves(function_, cfg, reassigned, shelf_reach));
  for (const Accesses variable : reassigned) solver.solve(variable);
  solver.replace_stand_ins();
}

}  // namespace kiloton::ssa::lifting
