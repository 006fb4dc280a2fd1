// A call whose results are just returned becomes a tail call, and a function's tail call of itself a loop.

#include "ssa/parallel.h"
#include "ssa/passes/passes.h"
#include "ssa/passes/splice.h"

namespace kiloton::ssa {
namespace {

bool only_returns(const Function& function, const Block& landing) {
  const Inst& exit = function[landing.terminator];
  return landing.insts.empty() && exit.op == Op::Return && exit.args == landing.params;
}

void make_tail_calls(Function& function, FunctionId self, bool must_poll) {
  std::vector<BlockId> recursive;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    Inst& call = function[block.terminator];
    if (call.op == Op::Call && block.edges.size() == 1 &&
        only_returns(function, function.blocks[block.edges[0].target])) {
      call.op = Op::TailCall;
      block.edges.clear();
    }
    if (call.op == Op::TailCall && call.aux == self) recursive.push_back(id);
  }
  if (recursive.empty()) return;
  const BlockId start = open_entry(function);
  for (BlockId block : recursive) {
    if (block == kEntry) block = start;
    if (must_poll) function.append(block, {.op = Op::Poll});
    function.jump(block, start, function.terminator(block).args);
  }
}

}  // namespace

void make_tail_calls(Module& module, unsigned jobs) {
  if (!module.source_maps.names.empty()) return;
  parallel_for(module.functions.size(), jobs, [&](std::size_t id) {
    make_tail_calls(module.functions[id], static_cast<FunctionId>(id), module.handles_signals);
  });
}

}  // namespace kiloton::ssa
