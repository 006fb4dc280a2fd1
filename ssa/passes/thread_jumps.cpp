// If the way into a short block settles the test at its end, that way gets a copy of the block with no test. Short
// blocks that return are copied for each way in, so that paths with and without a frame need not meet. An empty loop
// header that leads straight to another is copied too, which makes the two loops one.

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <optional>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/passes/algebra.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 14;
constexpr std::size_t kMostReturnWeight = 8;
constexpr int kMostEarlierTests = 4;

/// Simplifies a block as if it were entered by one edge. What it makes lies in no block, and is tidied away.
class Rehearsal final : Algebra {
 public:
  Rehearsal(const Module& module, Function& function, const Cfg& cfg) : Algebra(module, function), cfg_(cfg) {}

  std::optional<std::size_t> edge_taken(BlockId block, EdgeRef way_in) {
    meaning_.clear();
    const Values args = edge_at(function_, way_in).args;
    for (std::size_t i = 0; i < args.size(); ++i) meaning_[function_.blocks[block].params[i]] = args[i];
    way_in_ = way_in;
    for (const Value value : function_.blocks[block].insts) {
      Inst inst = function_[value];
      for (Value& arg : inst.args) arg = meaning(arg);
      if (!has(inst.op, kEffect)) meaning_[value] = emit(std::move(inst));
    }
    const Value tested = meaning(function_.terminator(block).args[0]);
    const Inst& test = function_.terminator(block);
    if (test.op == Op::Branch) {
      if (function_.is_constant(tested)) return function_[tested].imm != 0 ? 0 : 1;
      return earlier_outcome(tested);
    }
    if (!function_.is_constant(tested)) return std::nullopt;
    return std::find(test.args.begin() + 1, test.args.end(), tested) - test.args.begin() - 1;
  }

 private:
  Value meaning(Value value) const {
    const auto found = meaning_.find(value);
    return found == meaning_.end() ? value : found->second;
  }

  Value emit(Inst inst) override {
    const Value simpler = rewrite(inst);
    return simpler != kNone ? simpler : function_.make(std::move(inst));
  }

  bool same(Value a, Value b, int depth) const {
    const Inst& x = function_[a];
    const Inst& y = function_[b];
    if (a == b || depth == 0) return a == b;
    const bool is_stable = has(x.op, kPure) || (x.op == Op::Load && x.aux == kImmutableRegion);
    return is_stable && x.op == y.op && x.type == y.type && x.aux == y.aux && x.imm == y.imm && x.scale == y.scale &&
           std::equal(x.args.begin(), x.args.end(), y.args.begin(), y.args.end(),
                      [&](Value p, Value q) { return same(p, q, depth - 1); });
  }

  std::optional<std::size_t> earlier_outcome(Value condition) const {
    EdgeRef way = way_in_;
    for (int step = 0; step < kMostEarlierTests; ++step) {
      const Inst& test = function_.terminator(way.from);
      if (test.op == Op::Branch && same(test.args[0], condition, 2)) return way.index;
      if (cfg_.predecessors(way.from).size() != 1) break;
      way = cfg_.predecessors(way.from)[0];
    }
    return std::nullopt;
  }

  const Cfg& cfg_;
  boost::container::flat_map<Value, Value> meaning_;
  EdgeRef way_in_ = {};
};

struct Thread {
  BlockId block;
  EdgeRef way_in;
  std::size_t way_out;  // for a return or a jump, just a number of its own
};

std::vector<Thread> find_threads(const Module& module, Function& function) {
  const Cfg cfg(function);
  Rehearsal rehearsal(module, function, cfg);
  std::vector<Thread> threads;
  for (const BlockId block : cfg.order()) {
    const auto ways_in = cfg.predecessors(block);
    const Op op = function.terminator(block).op;
    if (op == Op::Jump && ways_in.size() > 1 && function.blocks[block].insts.empty() && cfg.is_loop_head(block)) {
      const BlockId inner = function.blocks[block].edges[0].target;
      for (std::size_t i = 0; i < ways_in.size() && !cfg.retreats(block, inner) && cfg.is_loop_head(inner); ++i)
        threads.push_back({block, ways_in[i], i});
    }
    if (ways_in.size() < 2 || (op != Op::Branch && op != Op::Switch && op != Op::Return)) continue;
    const std::size_t weight = weight_of(function, function.blocks[block]) -
                               (op == Op::Switch ? function.terminator(block).args.size() / 2 : 0);

    if (weight > (op == Op::Return ? kMostReturnWeight : kMostWeight) || cfg.is_loop_head(block)) continue;
    for (std::size_t i = 0; i < ways_in.size(); ++i) {
      const bool is_plain = function.terminator(ways_in[i].from).op == Op::Jump;
      const auto way_out = op != Op::Return ? rehearsal.edge_taken(block, ways_in[i])
                           : is_plain       ? std::optional(i)
                                            : std::nullopt;
      if (way_out) threads.push_back({block, ways_in[i], *way_out});
    }
  }
  return threads;
}

}  // namespace

void thread_jumps(const Module& module, Function& function) {
  std::vector<Thread> threads = find_threads(module, function);
  if (threads.empty()) return;
  // Later blocks go first, so that a copy of an earlier one takes over its threaded edges.
  std::stable_sort(threads.begin(), threads.end(), [](const Thread& a, const Thread& b) {
    return std::pair(a.block, a.way_out) > std::pair(b.block, b.way_out);
  });
  Duplicator duplicator(function);
  BlockId copy = kNone;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const Thread& thread = threads[i];
    if (i == 0 || thread.block != threads[i - 1].block || thread.way_out != threads[i - 1].way_out) {
      const bool is_test = function.blocks[thread.block].edges.size() > 1;
      copy = duplicator.copy(thread.block, is_test ? std::optional(thread.way_out) : std::nullopt);
    }
    edge_at(function, thread.way_in).target = copy;
  }
  duplicator.repair();
}

}  // namespace kiloton::ssa
