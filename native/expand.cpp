#include "native/expand.h"

#include <utility>

#include "ssa/tidy.h"

namespace kiloton::native {
namespace {

using ssa::BlockId;
using ssa::Builder;
using ssa::Function;
using ssa::Inst;
using ssa::kNone;
using ssa::Op;
using ssa::Type;
using ssa::Value;

constexpr bool is_narrow(Type type) { return type < Type::I32; }

Value widen(Builder& at, Value value, bool is_signed, Type to = Type::I32) {
  const Type from = at.function[value].type;
  const std::int64_t bits = at.function[value].imm;
  if (bits_of(from) >= bits_of(to)) return value;
  if (at.function.is_constant(value)) return at.function.constant(to, is_signed ? bits : zero_extend(bits, from));
  return at.emit(is_signed ? Op::ExtendS : Op::ExtendU, to, {value});
}

Value expand_division(Builder& at, const Inst& inst) {
  const bool is_signed = inst.op == Op::DivS || inst.op == Op::RemS;
  const bool by_constant = at.function.is_constant(inst.args[1]) && at.function[inst.args[1]].imm != 0;
  if (!by_constant && !is_narrow(inst.type)) return kNone;
  const Value dividend = widen(at, inst.args[0], is_signed);
  const Value divisor = widen(at, inst.args[1], is_signed);
  Value result = by_constant ? divide_by_constant(at, is_signed, dividend, at.function[divisor].imm)
                             : at.binary(inst.op, dividend, divisor);
  if (by_constant && (inst.op == Op::RemS || inst.op == Op::RemU)) {
    result = at.binary(Op::Sub, dividend, at.binary(Op::Mul, result, divisor));
  }
  return is_narrow(inst.type) ? at.emit(Op::Truncate, inst.type, {result}) : result;
}

/// Gives the wrapped product, and whether it is exact.
std::pair<Value, Value> narrow_product(Builder& at, const Inst& inst, bool is_signed) {
  const Value left = widen(at, inst.args[0], is_signed);
  const Value exact = at.binary(Op::Mul, left, widen(at, inst.args[1], is_signed));
  const Value wrapped = at.emit(Op::Truncate, at.function[inst.args[0]].type, {exact});
  return {wrapped, at.binary(Op::Eq, widen(at, wrapped, is_signed), exact)};
}

/// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes at once.
Value count_set_bits(Builder& at, Value bits) {
  const auto every_byte = [](std::uint64_t byte) { return byte * (UINT64_MAX / 0xFF); };
  const auto field = [&](Value word, unsigned shift, std::uint64_t mask) {
    return at.with_constant(Op::And, shift == 0 ? word : at.with_constant(Op::ShrU, word, shift), every_byte(mask));
  };
  const Value pairs = at.binary(Op::Sub, bits, field(bits, 1, 0x55));
  const Value low_pairs = field(pairs, 0, 0x33);
  const Value nibbles = at.binary(Op::Add, low_pairs, field(pairs, 2, 0x33));
  const Value bytes = field(at.binary(Op::Add, nibbles, at.with_constant(Op::ShrU, nibbles, 4)), 0, 0x0F);
  return at.with_constant(Op::ShrU, at.with_constant(Op::Mul, bytes, every_byte(1)),
                          bits_of(at.function[bits].type) - 8);
}

/// A value to stand for `inst`, or kNone.
Value expansion(Builder& at, const Inst& inst) {
  const Type from = inst.args.empty() ? Type::None : at.function[inst.args[0]].type;
  switch (inst.op) {
    case Op::DivS:
    case Op::DivU:
    case Op::RemS:
    case Op::RemU:
      return expand_division(at, inst);
    case Op::MulOverflowsS:
    case Op::MulOverflowsU:
      if (!is_narrow(from)) return kNone;
      return at.with_constant(Op::Xor, narrow_product(at, inst, inst.op == Op::MulOverflowsS).second, 1);
    case Op::PopCount:
      return count_set_bits(at, inst.args[0]);
    case Op::SignedToReal:
      return is_narrow(from) ? at.emit(inst.op, inst.type, {widen(at, inst.args[0], true)}) : kNone;
    case Op::UnsignedToReal:
      if (bits_of(from) == 64) return kNone;
      return at.emit(Op::SignedToReal, inst.type, {widen(at, inst.args[0], false, Type::I64)});
    case Op::RealToUnsigned:
      if (inst.type == Type::I64) return kNone;
      return at.emit(Op::Truncate, inst.type, {at.emit(Op::RealToSigned, Type::I64, inst.args)});
    default:
      return kNone;
  }
}

void widen_c_arguments(const ssa::Module& module, Builder& at, Value call) {
  const auto& params = module.c_functions[at.function[call].aux].params;
  const std::size_t first = at.function[call].args.size() - params.size();
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Value wide = widen(at, at.function[call].args[first + i], params[i].is_signed);
    at.function[call].args[first + i] = wide;
  }
}

void expand_instruction(const ssa::Module& module, Builder& at, Value value) {
  Function& function = at.function;
  const Op op = function[value].op;
  if (op == Op::CallC) return widen_c_arguments(module, at, value);
  if (op == Op::Load || op == Op::Store) {
    constexpr std::int64_t kMostOffset = 1 << 30;
    if (function[value].imm >= -kMostOffset && function[value].imm <= kMostOffset) return;
    const Value base = at.with_constant(Op::Add, function[value].args[0], std::exchange(function[value].imm, 0));
    function[value].args[0] = base;
  } else if (op <= Op::RealToReal) {
    const Inst inst = function[value];
    if (const Value expanded = expansion(at, inst); expanded != kNone) replace(function, value, expanded);
  }
}

void expand_terminator(Function& function, BlockId block) {
  const Value value = function.blocks[block].terminator;
  const Inst inst = function[value];
  if (inst.op == Op::Switch) return lower_switch(function, block);
  if (inst.op == Op::MulCheckedS && is_narrow(inst.type)) {
    Builder at(function, block);
    const auto [wrapped, is_exact] = narrow_product(at, inst, true);
    replace(function, value, wrapped);
    function.blocks[block].terminator = function.make({.op = Op::Branch, .args = {is_exact}});
  }
  if (inst.op != Op::Branch && !has(inst.op, ssa::kChecked)) return;
  for (std::size_t i = 0; i < 2 && inst.op == Op::Branch; ++i) {
    if (is_dead_end(function, function.blocks[block].edges[i].target)) return keep_only_edge(function, block, 1 - i);
  }
}

void split_critical_edges(Function& function) {
  const ssa::Cfg cfg(function);
  for (const BlockId block : cfg.order()) {
    const Op op = function.terminator(block).op;
    if (op == Op::Jump || is_call(op)) continue;
    for (std::uint32_t i = 0; i < function.blocks[block].edges.size(); ++i) {
      const ssa::Edge& edge = function.blocks[block].edges[i];
      if (!edge.args.empty() || cfg.predecessors(edge.target).size() > 1) split_edge(function, {block, i});
    }
  }
}

}  // namespace

void expand(const ssa::Module& module, Function& function, bool target_counts_bits) {
  for (auto block = static_cast<BlockId>(function.blocks.size()); block-- > 0;) {
    rebuild_block(function, block, [&](Builder& at, Value value) {
      if (function[value].op != Op::PopCount || !target_counts_bits) expand_instruction(module, at, value);
    });
    expand_terminator(function, block);
  }
  tidy(function);
  split_critical_edges(function);
}

}  // namespace kiloton::native
