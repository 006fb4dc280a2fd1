// Sorted cases are halved by comparisons until a run is dense enough for a table, or short enough to test in turn.

#include <algorithm>
#include <span>

#include "native/expand.h"
#include "ssa/frequency.h"

namespace kiloton::native {
namespace {

using ssa::BlockId;
using ssa::Builder;
using ssa::Edge;
using ssa::kLeastForTable;
using ssa::Op;
using ssa::Type;
using ssa::Value;

constexpr std::size_t kMostEntriesPerCase = 6;
constexpr std::uint64_t kMostBias = 1 << 20;  // of a table's address, which spares a subtraction

struct Case {
  std::uint64_t bits;
  Edge edge;
};

void make_table(Builder at, Value value, std::span<const Case> cases, const Edge& otherwise) {
  const std::uint64_t low = cases.front().bits;
  const bool is_wide = bits_of(at.function[value].type) == 64;
  const Value index = is_wide ? value : at.emit(Op::ExtendU, Type::I64, {value});
  const Value from_zero = low == 0 ? index : at.with_constant(Op::Add, index, 0 - low);
  if (!is_dead_end(at.function, otherwise.target))
    at.leave_if(at.with_constant(Op::LtU, from_zero, cases.back().bits - low + 1), false, otherwise);
  const bool is_small = low <= kMostBias;
  ssa::Inst table = {.op = Op::Switch, .args = {is_small ? index : from_zero}};
  for (const Case& entry : cases) table.args.push_back(at.word(entry.bits - (is_small ? 0 : low)));
  at.function.terminate(at.block, std::move(table));
  auto& edges = at.function.blocks[at.block].edges;
  for (const Case& entry : cases) edges.push_back(entry.edge);
  edges.push_back(otherwise);
}

}  // namespace

void lower_switch(ssa::Function& function, BlockId block) {
  const ssa::Values args = function.terminator(block).args;
  const auto edges = function.blocks[block].edges;
  const Value value = args[0];
  std::vector<Case> cases;
  for (std::size_t i = 1; i < args.size(); ++i) {
    cases.push_back({zero_extend(function[args[i]].imm, function[value].type), edges[i - 1]});
  }
  std::sort(cases.begin(), cases.end(), [](const Case& a, const Case& b) { return a.bits < b.bits; });

  // With counts, a case that is taken more often than all the rest is tested first.
  Builder first(function, block);
  for (float runs = measured_runs(function.blocks[block]); runs > 0 && !cases.empty();) {
    const auto usual = std::max_element(cases.begin(), cases.end(),
                                        [](const Case& a, const Case& b) { return a.edge.count < b.edge.count; });
    if (2 * usual->edge.count < runs && cases.size() >= kLeastForTable) break;
    runs = std::max(runs - usual->edge.count, 0.0F);
    const BlockId tested = first.block;
    first.leave_if(first.with_constant(Op::Eq, value, usual->bits), true, usual->edge);
    function.blocks[tested].edges[1].count = runs;
    cases.erase(usual);
  }

  std::vector<std::pair<BlockId, std::span<const Case>>> work = {{first.block, cases}};
  while (!work.empty()) {
    Builder at(function, work.back().first);
    const std::span<const Case> run = work.back().second;
    work.pop_back();
    if (run.size() < kLeastForTable) {
      const bool is_complete = !run.empty() && is_dead_end(function, edges.back().target);
      for (const Case& entry : run.first(run.size() - (is_complete ? 1 : 0)))
        at.leave_if(at.with_constant(Op::Eq, value, entry.bits), true, entry.edge);
      const Edge& last = is_complete ? run.back().edge : edges.back();
      function.jump(at.block, last.target, last.args);
    } else if (run.back().bits - run.front().bits < kMostEntriesPerCase * run.size()) {
      make_table(at, value, run, edges.back());
    } else {
      const std::size_t half = run.size() / 2;
      const BlockId below = function.add_block();
      at.leave_if(at.with_constant(Op::LtU, value, run[half].bits), true, Edge{below});
      work.emplace_back(below, run.first(half));
      work.emplace_back(at.block, run.subspan(half));
    }
  }
}

}  // namespace kiloton::native
