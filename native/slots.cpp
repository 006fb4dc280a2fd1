// A value that is ever stored owns one slot for as long as it is live. In SSA form it is enough to choose, at each
// definition, a slot that no value live there owns. Values that flow into one another try to share.

#include <algorithm>
#include <numeric>
#include <utility>

#include "native/allocation.h"
#include "native/moves.h"

namespace kiloton::native {
namespace {

constexpr std::int32_t kNoSlot = -1;

std::vector<Move> moves_on_jump(const Allocation& allocation, BlockId block) {
  const ssa::Edge& edge = allocation.code.function.blocks[block].edges[0];
  const Holdings& before = allocation.on_exit[block];
  const Holdings& after = allocation.on_entry[edge.target];
  const auto passes_through = [&](Value value) {
    return allocation.next_uses.home(value) != edge.target &&
           allocation.next_uses.on_entry(edge.target, value) != kNever;
  };
  std::vector<Move> moves;
  for_each_reg(before.used & ~before.stored, [&](Reg reg) {
    const Value value = before.held[reg];
    if (passes_through(value) && after.is_stored(value)) moves.push_back({in_slot(value), in_register(value, reg)});
  });
  for_each_reg(after.used, [&](Reg reg) {
    const Value value = after.held[reg];
    const bool stays = (before.used & bit(reg)) != 0 && before.held[reg] == value;
    if (!stays && passes_through(value)) moves.push_back({in_register(value, reg), before.place_of(value)});
  });
  const ssa::Values& params = allocation.code.function.blocks[edge.target].params;
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (allocation.next_uses.on_entry(edge.target, params[i]) == kNever) continue;
    const Value arg = edge.args[i];
    moves.push_back(
        {after.place_of(params[i]), allocation.code.is_floating(arg) ? as_constant(arg) : before.place_of(arg)});
  }
  return moves;
}

class SlotAssigner {
 public:
  explicit SlotAssigner(Allocation& allocation)
      : allocation_(allocation),
        code_(allocation.code),
        jump_moves_(code_.blocks.size()),
        slot_(code_.function.values.size(), kNoSlot),
        family_(slot_.size()),
        family_slot_(slot_.size(), kNoSlot),
        awaited_(slot_.size(), 0) {
    std::iota(family_.begin(), family_.end(), 0);
  }

  void run() {
    const auto& order = code_.flow.loops.order();
    std::vector<std::vector<Value>> stored(code_.blocks.size());
    std::vector<bool> seen(slot_.size());
    for (const BlockId block : order) {
      if (code_.function.terminator(block).op == Op::Jump) jump_moves_[block] = moves_on_jump(allocation_, block);
      for (const Move& move : jump_moves_[block]) {
        if (move.to.is(Kind::Slot) && move.from.is(Kind::Slot))
          family_[family_of(move.to.value)] = family_of(move.from.value);
      }
      for_each_slot(block, [&](const Operand& slot) {
        if (!seen[slot.value]) stored[allocation_.next_uses.home(slot.value)].push_back(slot.value);
        seen[slot.value] = true;
      });
    }
    for (Value value = 0; value < seen.size(); ++value) awaited_[family_of(value)] += seen[value] ? 1 : 0;
    for (const BlockId block : order) {
      if (!stored[block].empty()) choose_slots(block, stored[block]);
    }
    for (const BlockId block : order) connect(block);
  }

 private:
  template <typename Visit>
  void for_each_slot(BlockId block, const Visit& visit) {
    const auto look = [&](Operand& operand) {
      if (operand.is(Kind::Slot)) visit(operand);
    };
    for (Instr& instr : code_.blocks[block].instrs) {
      look(instr.result);
      for (Operand& operand : instr.operands) look(operand);
    }
    for (Operand& root : code_.blocks[block].roots) look(root);
    for (Move& move : jump_moves_[block]) {
      look(move.to);
      look(move.from);
    }
  }

  Value family_of(Value value) {
    while (family_[value] != value) value = family_[value] = family_[family_[value]];
    return value;
  }

  void choose_slots(BlockId block, const std::vector<Value>& values) {
    for (const LiveValue live : allocation_.next_uses.on_entry(block)) {
      if (slot_[live.value] != kNoSlot) taken_in_[slot_[live.value]] = block;
    }
    for (const Value value : values) {
      const std::int32_t shared = family_slot_[family_of(value)];
      if (shared != kNoSlot && std::exchange(taken_in_[shared], block) != block) slot_[value] = shared;
    }
    auto free = static_cast<std::int32_t>(code_.shelves.count());
    for (const Value value : values) {
      if (slot_[value] != kNoSlot) continue;
      while (free < code_.slot_count && (taken_in_[free] == block || awaited_[owner_[free]] > 0)) ++free;
      if (free == code_.slot_count) {
        taken_in_.resize(++code_.slot_count);
        owner_.resize(code_.slot_count);
      }
      taken_in_[free] = block;
      slot_[value] = free;
      owner_[free] = family_of(value);
      if (family_slot_[owner_[free]] == kNoSlot) family_slot_[owner_[free]] = free;
    }
    for (const Value value : values) --awaited_[family_of(value)];
  }

  void connect(BlockId id) {
    CodeBlock& block = code_.blocks[id];
    const Holdings& holdings = allocation_.on_entry[id];
    block.uses_frame = code_.shelves.count() != 0 || std::cmp_greater(allocation_.next_uses.on_entry(id).size(),
                                                                      std::popcount(holdings.used & ~holdings.stored));
    for_each_slot(id, [&](Operand& slot) {
      slot.offset = slot_[slot.value];
      block.uses_frame = true;
    });
    Instr exit = std::move(block.instrs.back());
    block.instrs.pop_back();
    sequence_moves(allocation_.target, std::move(jump_moves_[id]), block.instrs);
    block.instrs.push_back(std::move(exit));
  }

  Allocation& allocation_;
  Code& code_;
  std::vector<std::vector<Move>> jump_moves_;
  std::vector<std::int32_t> slot_;
  std::vector<Value> family_;  // a union-find forest
  std::vector<std::int32_t> family_slot_;
  std::vector<int> awaited_;  // a family's members that have no slot yet; until they do, its slots are kept for it
  std::vector<Value> owner_;
  std::vector<BlockId> taken_in_;  // for each slot, the last block in which it was found taken
};

}  // namespace

void assign_slots_and_connect(Allocation& allocation) { SlotAssigner(allocation).run(); }

}  // namespace kiloton::native
