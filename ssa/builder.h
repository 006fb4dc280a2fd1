#pragma once

// Small edits to a function. Most leave work for tidy (ssa/tidy.h).

#include <utility>

#include "ssa/cfg.h"
#include "ssa/function.h"

namespace kiloton::ssa {

/// Makes every use of `value`, which is in no list of parameters, mean `replacement`.
inline void replace(Function& function, Value value, Value replacement) {
  function[value] = {.op = Op::Copy, .type = function[value].type, .args = {replacement}};
}

inline Value without_copies(const Function& function, Value value) {
  while (function[value].op == Op::Copy) value = function[value].args[0];
  return value;
}

/// The type of the result of arithmetic on a value of `type`.
constexpr Type arithmetic_type(Type type) { return type == Type::Ptr ? Type::I64 : type; }

inline bool is_dead_end(const Function& function, BlockId block) {
  return function.blocks[block].insts.empty() && function.terminator(block).op == Op::Unreachable;
}

/// Ends a block with a jump along one of its edges. The old terminator's value is left as it was.
inline void keep_only_edge(Function& function, BlockId block, std::size_t index) {
  Edge edge = std::move(function.blocks[block].edges[index]);
  function.jump(block, edge.target, std::move(edge.args));
}

/// Adds an empty block with parameters of the same types as another's.
inline BlockId add_block_like(Function& function, BlockId model) {
  const BlockId block = function.add_block();
  for (const Value param : function.blocks[model].params) function.add_param(block, function[param].type);
  return block;
}

/// Puts a new block on an edge that leaves no call.
inline BlockId split_edge(Function& function, EdgeRef ref) {
  const BlockId middle = function.add_block();
  Edge& edge = edge_at(function, ref);
  const BlockId target = std::exchange(edge.target, middle);
  function.jump(middle, target, std::exchange(edge.args, {}));
  return middle;
}

/// Appends instructions to a block, and moves on to new blocks at branches.
class Builder {
 public:
  Builder(Function& function, BlockId block) : function(function), block(block) {}

  Value emit(Op op, Type type, Values args) {
    return function.append(block, {.op = op, .type = type, .args = std::move(args)});
  }
  Value binary(Op op, Value left, Value right) {
    return emit(op, has(op, kCompares) ? Type::I32 : arithmetic_type(function[left].type), {left, right});
  }
  Value with_constant(Op op, Value left, std::uint64_t right) {
    const bool is_shift = op >= Op::Shl && op <= Op::Ror;
    return binary(op, left, function.constant(is_shift ? Type::I32 : function[left].type, right));
  }
  Value word(std::uint64_t bits) { return function.constant(Type::I64, bits); }

  /// Takes `edge` if `condition` is as `taken_if` says, and otherwise goes on in a new block.
  void leave_if(Value condition, bool taken_if, Edge edge) {
    const BlockId next = function.add_block();
    function.terminate(block, {.op = Op::Branch, .args = {condition}}, {std::move(edge), Edge{next}});
    if (!taken_if) std::swap(function.blocks[block].edges[0], function.blocks[block].edges[1]);
    block = next;
  }

  /// Goes on in the call's landing.
  void call_c(std::uint32_t callee, Values args, std::int64_t source_seq = 0) {
    const BlockId landing = function.add_block();
    function.terminate(block, {.op = Op::CallC, .aux = callee, .imm = source_seq, .args = std::move(args)},
                       {Edge{landing}});
    block = landing;
  }

  Function& function;
  BlockId block;
};

/// Empties a block and fills it again, calling `before(builder, value)` ahead of each instruction and the terminator.
/// That may add code and control flow. Returns the block that has the terminator in the end.
template <typename Before>
BlockId rebuild_block(Function& function, BlockId id, const Before& before) {
  const std::vector<Value> insts = std::exchange(function.blocks[id].insts, {});
  auto edges = std::exchange(function.blocks[id].edges, {});
  const Value terminator = function.blocks[id].terminator;
  Builder builder(function, id);
  for (const Value value : insts) {
    before(builder, value);
    function.blocks[builder.block].insts.push_back(value);
  }
  before(builder, terminator);
  function.blocks[builder.block].terminator = terminator;
  function.blocks[builder.block].edges = std::move(edges);
  return builder.block;
}

}  // namespace kiloton::ssa
