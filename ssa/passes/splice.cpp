#include "ssa/passes/splice.h"

#include <utility>

#include "ssa/builder.h"
#include "ssa/shelves.h"

namespace kiloton::ssa {
namespace {

/// An edge for a call, by way of a landing of its own, to what was another call's landing.
Edge by_new_landing(Function& function, BlockId target) {
  const BlockId landing = add_block_like(function, target);
  function.jump(landing, target, function.blocks[landing].params);
  return {landing};
}

void redirect_exit(Function& function, BlockId block, BlockId on_return, BlockId on_raise) {
  const Op op = function.terminator(block).op;
  if (op == Op::Return || (op == Op::Raise && on_raise != kNone)) {
    const BlockId target = op == Op::Return ? on_return : on_raise;
    Values args = function.terminator(block).args;
    args.resize(function.blocks[target].params.size());
    return function.jump(block, target, std::move(args));
  }
  const auto add_edge = [&](BlockId target) {
    const Edge edge = by_new_landing(function, target);
    function.blocks[block].edges.push_back(edge);
  };
  if (op == Op::TailCall) {
    function.terminator(block).op = Op::Call;
    add_edge(on_return);
  }
  if (function.terminator(block).op == Op::Call && function.blocks[block].edges.size() == 1 && on_raise != kNone)
    add_edge(on_raise);
}

}  // namespace

void splice(Function& caller, BlockId site, const Function& body) {
  const std::uint32_t first_shelf = count_shelves(body) == 0 ? 0 : count_shelves(caller);
  std::vector<Value> copy_of(body.values.size());
  for (Value value = 0; value < copy_of.size(); ++value) {
    const Inst& inst = body[value];
    copy_of[value] = has(inst.op, kFloating) ? caller.floating(inst) : caller.make(inst);
    if (uses_shelf(inst.op)) caller[copy_of[value]].aux += first_shelf;
  }
  const auto first = static_cast<BlockId>(caller.blocks.size());
  for (const Block& original : body.blocks) {
    Block& block = caller.blocks.emplace_back(original);
    for (Value& value : block.params) value = copy_of[value];
    for (Value& value : block.insts) value = copy_of[value];
    block.terminator = copy_of[block.terminator];
    for (Edge& edge : block.edges) edge.target += first;
    for_each_use(caller, static_cast<BlockId>(caller.blocks.size() - 1), [&](Value& use) { use = copy_of[use]; });
  }
  const auto edges = caller.blocks[site].edges;
  caller.jump(site, first, caller.terminator(site).args);
  for (BlockId block = 0; block < body.blocks.size() && !edges.empty(); ++block) {
    redirect_exit(caller, first + block, edges[0].target, edges.size() > 1 ? edges[1].target : kNone);
  }
}

BlockId open_entry(Function& function) {
  const BlockId start = function.add_block();
  std::swap(function.blocks[kEntry], function.blocks[start]);
  for (const Value param : function.blocks[start].params) function.add_param(kEntry, function[param].type);
  function.jump(kEntry, start, function.blocks[kEntry].params);
  return start;
}

}  // namespace kiloton::ssa
