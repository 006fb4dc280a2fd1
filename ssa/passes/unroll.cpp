// Puts a faster version ahead of each small counted loop. It runs while the loop's guard holds, so it has none of the
// tests that the guard settles, and a 64-bit counter that needs no extending. A very small body is vectorised or
// repeated. The original loop does the last trips, and any that fail.

#include <algorithm>
#include <utility>

#include "ssa/call_graph.h"
#include "ssa/duplicate.h"
#include "ssa/frequency.h"
#include "ssa/parallel.h"
#include "ssa/passes/passes.h"
#include "ssa/passes/vectorize.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 120;
constexpr std::size_t kMostUnrolledWeight = 32;
constexpr std::size_t kMostFlattenedWeight = 100;
constexpr std::size_t kWeightPerCheck = 16;
constexpr std::int64_t kMostCopies = 4;

class Unroller {
 public:
  Unroller(Function& function, Vectorizer vectorizer, std::vector<InlineAsm>& texts)
      : function_(function),
        vectorizer_(vectorizer),
        texts_(texts),
        flow_(function),
        home_(defining_blocks(function)) {}

  void run() {
    if (flow_.loops.all().empty() || function_.heat == 0) return;
    const Frequencies frequencies(function_, flow_);
    std::vector<CountedLoop> loops;
    for (const Loop& loop : flow_.loops.all()) {
      if (!loop.innermost || frequencies.is_cold(loop.header) || !is_small_leaf(loop)) continue;
      auto counted = CountedLoop::find(function_, flow_, home_, loop);
      if (counted && runs_to_its_end(*counted, frequencies)) loops.push_back(std::move(*counted));
    }
    if (loops.empty()) return;
    // Later loops go first, so that the copies of an earlier one take over its changed exits.
    std::sort(loops.begin(), loops.end(),
              [](const CountedLoop& a, const CountedLoop& b) { return a.loop().begin > b.loop().begin; });
    Duplicator duplicator(function_);
    for (const CountedLoop& counted : loops) speed_up(counted, duplicator);
    duplicator.repair();
  }

 private:
  bool is_small_leaf(const Loop& loop) const {
    std::size_t weight = 0;
    for (const BlockId block : flow_.loops.blocks(loop)) {
      weight += weight_of(function_, function_.blocks[block]);
      if (weight > kMostWeight || is_call(function_.terminator(block).op)) return false;
    }
    return true;
  }

  /// A search that may stop early tends to do so, and then the guard is wasted.
  bool runs_to_its_end(const CountedLoop& counted, const Frequencies& frequencies) const {
    for (const BlockId block : flow_.loops.blocks(counted.loop())) {
      if (counted.settled_edge(block) != kNone || function_.terminator(block).op != Op::Branch) continue;
      for (const Edge& edge : function_.blocks[block].edges) {
        if (!flow_.loops.contains(counted.loop(), edge.target) && !frequencies.is_cold(edge.target)) return false;
      }
    }
    return true;
  }

  /// Zero if a faster version is not worth its guard.
  std::int64_t choose_copies(const CountedLoop& counted, std::optional<std::int64_t> most_trips) const {
    std::size_t weight = 1;
    for (const BlockId id : flow_.loops.blocks(counted.loop())) {
      const Block& block = function_.blocks[id];
      weight += weight_of(function_, block) - std::count_if(block.insts.begin(), block.insts.end(), [&](Value value) {
                  return counted.linear(value) != nullptr || has(function_[value].op, kCompares);
                });
      if (counted.settled_edge(id) != kNone) --weight;
    }
    if (most_trips && std::cmp_less_equal(*most_trips, kMostFlattenedWeight / weight)) return *most_trips;
    // A loop that follows pointers waits for memory, not for its own branch.
    const Values& params = function_.blocks[counted.loop().header].params;
    const bool chases =
        std::any_of(params.begin(), params.end(), [&](Value param) { return function_[param].type == Type::Ptr; });
    for (std::int64_t copies = kMostCopies; copies > 1 && !chases; copies /= 2) {
      if (copies * weight <= kMostUnrolledWeight) return copies;
    }
    return (counted.settled_tests() - 1) * kWeightPerCheck >= weight ? 1 : 0;
  }

  void speed_up(const CountedLoop& counted, Duplicator& duplicator) {
    const Loop& loop = counted.loop();
    std::vector<EdgeRef> ways_in;
    for (const EdgeRef way : flow_.cfg.predecessors(loop.header)) {
      if (!flow_.loops.contains(loop, way.from)) ways_in.push_back(way);
    }
    const Value start = edge_at(function_, ways_in[0]).args[counted.counter_index()];
    const auto most_trips = ways_in.size() == 1 ? counted.known_trips(start) : std::nullopt;
    const std::int64_t copies = choose_copies(counted, most_trips);
    const BlockId entry = add_block_like(function_, loop.header);
    if (copies == most_trips || !vectorize(function_, flow_, counted, entry, vectorizer_, texts_)) {
      if (copies == 0) return function_.jump(entry, loop.header, function_.blocks[entry].params);
      unroll(counted, entry, copies, duplicator);
    }
    for (const EdgeRef way : ways_in) edge_at(function_, way).target = entry;
  }

  Value compute(Builder& at, const Linear& linear, Type type, Value counter, std::int64_t offset) {
    const Value wide = CountedLoop::compute(at, linear, counter, offset);
    return type == Type::I64 ? wide : at.emit(Op::Truncate, type, {wide});
  }

  void unroll(const CountedLoop& counted, BlockId entry, std::int64_t copies, Duplicator& duplicator) {
    const BlockId header = counted.loop().header;
    const std::size_t index = counted.counter_index();
    const Type type = function_[function_.blocks[header].params[index]].type;
    Builder at(function_, entry);
    Values args = function_.blocks[entry].params;
    const auto [first, last] = counted.guard(at, args[index], copies - 1, {header, args});
    const BlockId top = add_block_like(function_, header);
    const Value counter = function_.add_param(top, Type::I64);
    args.push_back(first);
    function_.jump(at.block, top, args);

    at.block = top;
    for (std::int64_t copy = 0;; ++copy) {
      args = function_.blocks[at.block].params;
      args.resize(function_.blocks[header].params.size());
      args[index] = compute(at, {.slope = 1}, type, counter, copy * counted.step());
      if (copy == copies) break;
      const BlockId next = add_block_like(function_, header);
      function_.jump(at.block, copy_trip(counted, duplicator, at, counter, copy * counted.step(), next), args);
      at.block = next;
    }
    const Value onward = at.with_constant(Op::Add, counter, copies * counted.step());
    at.leave_if(counted.step() > 0 ? at.binary(Op::LtS, last, onward) : at.binary(Op::LtS, onward, last), true,
                {header, args});
    args.push_back(onward);
    function_.jump(at.block, top, args);
  }

  /// Gives the copy of the header. `at` dominates it, and receives the linear values.
  BlockId copy_trip(const CountedLoop& counted, Duplicator& duplicator, Builder& at, Value counter, std::int64_t offset,
                    BlockId next) {
    const Loop& loop = counted.loop();
    const BlockId first = duplicator.copy_trip(flow_.loops.blocks(loop), next);
    for (BlockId copy = first; const BlockId block : flow_.loops.blocks(loop)) {
      const auto restate = [&](Value original, Value value) {
        if (const Linear* linear = counted.linear(original))
          replace(function_, value, compute(at, *linear, function_[value].type, counter, offset));
      };
      for (std::size_t i = 0; i < function_.blocks[block].insts.size(); ++i)
        restate(function_.blocks[block].insts[i], function_.blocks[copy].insts[i]);
      if (counted.settled_edge(block) != kNone) {
        restate(function_.blocks[block].terminator, function_.blocks[copy].terminator);
        keep_only_edge(function_, copy, counted.settled_edge(block));
      }
      ++copy;
    }
    return first;
  }

  Function& function_;
  Vectorizer vectorizer_;
  std::vector<InlineAsm>& texts_;
  Flow flow_;
  std::vector<BlockId> home_;
};

}  // namespace

void unroll_loops(Module& module, unsigned jobs) {
  std::vector<std::vector<InlineAsm>> texts(module.functions.size());
  std::vector<Value> first_new(texts.size());
  // Vector code has no polls, so a signal would have to wait for it.
  const Vectorizer vectorizer = module.handles_signals ? nullptr : module.vectorizer;
  parallel_for(texts.size(), jobs, [&](std::size_t id) {
    first_new[id] = static_cast<Value>(module.functions[id].values.size());
    Unroller(module.functions[id], vectorizer, texts[id]).run();
  });
  for (FunctionId id = 0; id < texts.size(); ++id) {
    auto& values = module.functions[id].values;
    for (auto inst = values.begin() + first_new[id]; inst != values.end(); ++inst) {
      if (inst->op == Op::InlineAsm && std::exchange(inst->imm, 0) == kNewText) inst->aux += module.inline_asms.size();
    }
    module.inline_asms.insert(module.inline_asms.end(), texts[id].begin(), texts[id].end());
  }
}

}  // namespace kiloton::ssa
