// Turns `return Cons(x, f(y))` within f into a loop. The cell is made before the recursion, with a hole, and the next
// trip fills that. The function's body appears twice: once for the first cell, and once with a hole to fill.
//
// A program could tell the difference only by resuming a continuation twice, or by hash-consing a cell with a hole. So
// the function must not reach a copy of the stack, and a hole points to the first cell: in that ring no two cells are
// alike, even if their other fields are. The hole is no field of the Allocate, so no pass can take it for the value.

#include <algorithm>
#include <optional>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/effects.h"
#include "ssa/parallel.h"
#include "ssa/passes/passes.h"
#include "ssa/passes/splice.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 400;

/// C that runs on the C stack may copy the ML stack, or call back into code that does.
bool may_copy_stack(const Module& module, const Inst& inst) {
  if (inst.op != Op::CallC || module.c_functions[inst.aux].kind < CKind::Suspending) return false;
  return !allocates_sequence(module, inst) && !module.is_named(module.c_functions[inst.aux], "GC_collect");
}

std::vector<bool> find_stack_copiers(const Module& module) {
  return may_reach(module, [&](const Inst& last) { return may_copy_stack(module, last); });
}

/// The offset of the hole, if the block calls `self` and then only returns a fresh object that holds the result.
std::optional<std::int64_t> hole_after(const Function& function, FunctionId self, const Block& block) {
  const Inst& call = function[block.terminator];
  if (call.op != Op::Call || call.aux != self || block.edges.size() != 1) return std::nullopt;
  const Block& landing = function.blocks[block.edges[0].target];
  const Inst& exit = function[landing.terminator];
  if (landing.params.size() != 1 || landing.insts.empty() || exit.op != Op::Return ||
      exit.args != Values{landing.insts.back()})
    return std::nullopt;
  const Value result = landing.params[0];
  std::ptrdiff_t uses = 0;
  for (const Value value : landing.insts) {
    const Inst& inst = function[value];
    if (inst.op != Op::Allocate && !has(inst.op, kPure)) return std::nullopt;
    uses += std::count(inst.args.begin(), inst.args.end(), result);
  }
  const Inst& cell = function[landing.insts.back()];
  const auto field = std::find(cell.args.begin(), cell.args.end(), result);
  if (uses != 1 || cell.op != Op::Allocate || field == cell.args.end() || function[result].type != Type::Ptr)
    return std::nullopt;
  return function[*(field - 1)].imm;
}

class Rewriter {
 public:
  Rewriter(Function& function, FunctionId self, std::int64_t hole) : function_(function), self_(self), hole_(hole) {}

  void run(bool must_poll) {
    const Function body = function_;
    loop_ = function_.add_block();
    Values args;
    for (const Value param : body.blocks[kEntry].params) args.push_back(function_.add_param(loop_, body[param].type));
    first_ = function_.add_param(loop_, Type::Ptr);
    last_ = function_.add_param(loop_, Type::Ptr);
    if (must_poll) function_.append(loop_, {.op = Op::Poll});
    function_.terminate(loop_, {.op = Op::TailCall, .args = args});
    splice(function_, loop_, body);

    std::vector<bool> is_absorbed(function_.blocks.size());
    for (BlockId block = 0; block < is_absorbed.size(); ++block) {
      if (is_absorbed[block]) continue;
      if (hole_after(function_, self_, function_.blocks[block]) == hole_) {
        is_absorbed[function_.blocks[block].edges[0].target] = true;
        go_round(block);
      } else if (block > loop_ && function_.terminator(block).op == Op::Return) {
        fill(block, last_, function_.terminator(block).args[0]);
        function_.terminator(block).args = {first_};
      } else if (block > loop_ && function_.terminator(block).op == Op::TailCall) {
        finish_after_call(block);
      }
    }
  }

 private:
  void fill(BlockId block, Value cell, Value contents) {
    function_.append(block, {Op::Store, Type::None, 0, kImmutableRegion, hole_, {cell, contents}});
  }

  void go_round(BlockId block) {
    const Block landing = function_.blocks[function_.blocks[block].edges[0].target];
    const Value cell = landing.insts.back();
    Values& fields = function_[cell].args;
    const auto field = std::find(fields.begin(), fields.end(), landing.params[0]);
    fields.erase(field - 1, field + 1);
    function_.blocks[block].insts.insert(function_.blocks[block].insts.end(), landing.insts.begin(),
                                         landing.insts.end());
    const Value first = block > loop_ ? first_ : cell;
    fill(block, cell, first);
    if (block > loop_) fill(block, last_, cell);
    Values args = function_.terminator(block).args;
    args.insert(args.end(), {first, cell});
    function_.jump(block, loop_, std::move(args));
  }

  void finish_after_call(BlockId block) {
    const BlockId landing = function_.add_block();
    function_.terminator(block).op = Op::Call;
    function_.blocks[block].edges = {Edge{landing}};
    fill(landing, last_, function_.add_param(landing, Type::Ptr));
    function_.terminate(landing, {.op = Op::Return, .args = {first_}});
  }

  Function& function_;
  FunctionId self_;
  std::int64_t hole_;
  BlockId loop_ = kNone;  // the second copy's blocks follow it
  Value first_ = kNone;
  Value last_ = kNone;
};

}  // namespace

void loop_tail_constructors(Module& module, unsigned jobs) {
  if (!module.source_maps.names.empty()) return;
  const std::vector<bool> copies_stack = find_stack_copiers(module);
  parallel_for(module.functions.size(), jobs, [&](std::size_t index) {
    const auto id = static_cast<FunctionId>(index);
    Function& function = module.functions[id];
    if (copies_stack[id] || weight_of(function) > kMostWeight) return;
    for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
      if (const auto hole = hole_after(function, id, *block))
        return Rewriter(function, id, *hole).run(module.handles_signals);
    }
  });
}

}  // namespace kiloton::ssa
