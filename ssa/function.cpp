#include "ssa/function.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kiloton::ssa {

BlockId Function::add_block() {
  blocks.emplace_back();
  return static_cast<BlockId>(blocks.size() - 1);
}

Value Function::make(Inst inst) {
  values.push_back(std::move(inst));
  return static_cast<Value>(values.size() - 1);
}

Value Function::add_param(BlockId block, Type type) {
  const Value param = make({.op = Op::Param, .type = type});
  blocks[block].params.push_back(param);
  return param;
}

Value Function::append(BlockId block, Inst inst) {
  const Value value = make(std::move(inst));
  blocks[block].insts.push_back(value);
  return value;
}

Value Function::terminate(BlockId block, Inst inst, std::initializer_list<Edge> edges) {
  const Value value = make(std::move(inst));
  blocks[block].terminator = value;
  blocks[block].edges.assign(edges.begin(), edges.end());
  return value;
}

void Function::jump(BlockId block, BlockId target, Values args) {
  terminate(block, {.op = Op::Jump}, {Edge{target, std::move(args)}});
}

Value Function::constant(Type type, std::uint64_t bits) {
  return floating({.op = Op::Const, .type = type == Type::Ptr ? Type::I64 : type, .imm = sign_extend(bits, type)});
}

Value Function::address(SymbolId symbol, std::int64_t offset) {
  return floating({.op = Op::Address, .type = Type::I64, .aux = symbol, .imm = offset});
}

Value& Function::floating_slot(const Inst& inst) {
  constexpr std::uint64_t kGolden = 0x9E3779B97F4A7C15;
  const std::uint64_t key =
      static_cast<std::uint64_t>(inst.imm) + (inst.aux * 8ULL + static_cast<unsigned>(inst.type)) * kGolden;
  const std::size_t mask = floating_.size() - 1;
  for (std::size_t i = ((key ^ (key >> 32U)) * kGolden) >> 32U;; ++i) {
    Value& slot = floating_[i & mask];
    if (slot == kNone) return slot;
    const Inst& other = values[slot];
    if (other.op == inst.op && other.type == inst.type && other.aux == inst.aux && other.imm == inst.imm) return slot;
  }
}

Value Function::floating(const Inst& inst) {
  if (2 * floating_count_ >= floating_.size()) reindex_floating();
  Value& slot = floating_slot(inst);
  if (slot == kNone) {
    slot = make(inst);
    ++floating_count_;
  }
  return slot;
}

void Function::reindex_floating() {
  floating_count_ = std::count_if(values.begin(), values.end(), [](const Inst& i) { return has(i.op, kFloating); });
  floating_.assign(std::bit_ceil(4 * floating_count_ + 16), kNone);
  for (Value value = 0; value < values.size(); ++value) {
    if (has(values[value].op, kFloating)) floating_slot(values[value]) = value;
  }
}

}  // namespace kiloton::ssa
