// Finds what each function can do, from the assumption that it does nothing, and cuts the edges that no call can take.
// Functions that main cannot reach are dropped. The rest are ordered depth first, which puts them near their callers.

#include <tuple>
#include <utility>

#include "ssa/call_graph.h"
#include "ssa/effects.h"
#include "ssa/parallel.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

void order_functions(Module& module) {
  std::vector<FunctionId> number(module.functions.size(), kNone);
  std::vector<Function> ordered;
  for (std::vector<FunctionId> work = {module.main}; !work.empty();) {
    const FunctionId id = work.back();
    work.pop_back();
    if (number[id] != kNone) continue;
    number[id] = static_cast<FunctionId>(ordered.size());
    const Function& function = ordered.emplace_back(std::move(module.functions[id]));
    for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
      if (calls_function(function[block->terminator])) work.push_back(function[block->terminator].aux);
    }
  }
  for (Function& function : ordered) {
    for (const Block& block : function.blocks) {
      if (calls_function(function[block.terminator]))
        function[block.terminator].aux = number[function[block.terminator].aux];
    }
  }
  module.functions = std::move(ordered);
  module.main = 0;
}

/// Returns whether the summary grew.
bool summarize_function(Module& module, Function& function) {
  const auto before = std::tuple(function.may_raise, function.may_return, function.writes);
  for (const Block& block : function.blocks) {
    const Inst& exit = function[block.terminator];
    const Function* callee = calls_function(exit) ? &module.functions[exit.aux] : nullptr;
    function.may_raise |= exit.op == Op::Raise || (callee != nullptr && callee->may_raise && block.edges.size() < 2);
    function.may_return |= exit.op == Op::Return || (exit.op == Op::TailCall && callee->may_return);
    if (function.writes != kEveryRegion) function.writes |= writes(module, function, block);
  }
  return before != std::tuple(function.may_raise, function.may_return, function.writes);
}

void cut_impossible_edges(const Module& module, Function& function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    if (function.terminator(id).op != Op::Call) continue;
    const Function& callee = module.functions[function.terminator(id).aux];
    if (!callee.may_raise) function.blocks[id].edges.resize(1);
    if (callee.may_return) continue;
    const BlockId dead_end = function.add_block();
    function.terminate(dead_end, {.op = Op::Unreachable});
    function.blocks[id].edges[0].target = dead_end;
  }
}

}  // namespace

void summarize(Module& module, unsigned jobs) {
  order_functions(module);
  for (Function& function : module.functions) {
    function.may_raise = function.may_return = false;
    function.writes = 0;
  }
  spread_to_callers(module, [&](FunctionId id) { return summarize_function(module, module.functions[id]); });
  parallel_for(module.functions.size(), jobs,
               [&](std::size_t id) { cut_impossible_edges(module, module.functions[id]); });
}

}  // namespace kiloton::ssa
