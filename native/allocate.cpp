#include <algorithm>
#include <stdexcept>
#include <utility>

#include "native/allocation.h"
#include "native/moves.h"

namespace kiloton::native {
namespace {

class BlockAllocator {
 public:
  explicit BlockAllocator(Allocation& allocation)
      : allocation_(allocation), code_(allocation.code), next_(code_.function.values.size(), kNever) {}

  void run(BlockId block) {
    block_ = block;
    now_ = allocation_.on_entry[block] = choose_holdings(allocation_, block);
    allocation_.next_uses.on_exit(block, live_out_);
    in_ = std::move(code_.blocks[block].instrs);
    look_ahead();
    find_busy_registers();
    out_.reserve(in_.size() + 2);
    for (position_ = 0; position_ < in_.size(); ++position_) allocate(in_[position_]);
    for (const LiveValue live : live_out_) next_[live.value] = kNever;
    code_.blocks[block].instrs = std::exchange(out_, {});
    allocation_.on_exit[block] = now_;
    suggest_to_successor();
  }

 private:
  /// Stacks, for each use and definition in turn, where its value is used next.
  void look_ahead() {
    const auto end = static_cast<Distance>(in_.size());
    for (const LiveValue live : live_out_) next_[live.value] = std::min(next_[live.value], end + live.distance);
    for (Distance position = end; position-- > 0;) {
      const Instr& instr = in_[position];
      if (const Value value = defined_value(instr); value != kNone)
        later_.push_back({value, std::exchange(next_[value], kNever)});
      for_each_used_value(instr, [&](Value value, Reg) { later_.push_back({value, next_[value]}); });
      for_each_used_value(instr, [&](Value value, Reg) { next_[value] = position; });
    }
  }

  void advance() {
    next_[later_.back().value] = later_.back().distance;
    later_.pop_back();
  }

  void find_busy_registers() {
    const ssa::LoopId loop = code_.flow.loops.of(block_);
    promised_ = loop == kNone ? 0 : allocation_.on_entry[code_.flow.loops[loop].header].used;
    contested_ = loop == kNone ? 0 : allocation_.next_uses.demands(loop).clobbered;
    for (const Instr& instr : in_) {
      for (const Operand& operand : instr.operands) promised_ |= bit(operand.reg);
    }
  }

  void suggest_to_successor() {
    for (const ssa::Edge& edge : code_.function.blocks[block_].edges) {
      for (std::size_t i = 0; i < edge.args.size() && !code_.frequencies.is_cold(block_); ++i) {
        const Value param = code_.function.blocks[edge.target].params[i];
        if (allocation_.hints.settled(param) == kNoReg) allocation_.hints.settle(param, now_.find(edge.args[i]));
      }
    }
  }

  bool dies(Value value) const { return next_[value] == kNever; }
  bool is_far(Value value) const { return next_[value] - position_ >= kFar; }
  RegSet free_for(Value value) const { return allocation_.class_of(value) & ~now_.used & ~locked_; }

  void evict(Reg reg) {
    const Value value = now_.held[reg];
    if ((now_.stored & bit(reg)) == 0) out_.push_back(make_move(in_slot(value), in_register(value, reg)));
    now_.release(reg);
  }

  Reg farthest(RegSet among) const {
    Reg best = kNoReg;
    // A value that is stored already leaves for nothing, so it counts as twice as far.
    const auto score = [&](Reg reg) {
      return std::uint64_t{next_[now_.held[reg]] - position_} << ((now_.stored >> reg) & 1U);
    };
    for_each_reg(among & now_.used, [&](Reg reg) {
      if (best == kNoReg || score(reg) > score(best)) best = reg;
    });
    return best;
  }

  /// Finds and locks a register for `value`, evicting another value if it must.
  Reg take(Value value, Reg wanted) {
    const RegSet free = free_for(value);
    Reg reg = kNoReg;
    for (const RegSet choice : {bit(wanted), ~promised_ & ~contested_, ~promised_, kEveryReg}) {
      if (reg == kNoReg) reg = first_of(free & choice);
    }
    if (reg == kNoReg) {
      reg = farthest(allocation_.class_of(value) & ~locked_);
      if (reg == kNoReg) {
        throw ssa::BadInlineAsm(code_.function[in_[position_].source].aux,
                                "inline assembly needs more registers than there are");
      }
      evict(reg);
    }
    locked_ |= bit(reg);
    return reg;
  }

  /// Frees a register whose value lives on. Its contents stay readable.
  void vacate(Reg reg) {
    const Value value = now_.held[reg];
    const bool stored = (now_.stored & bit(reg)) != 0;
    if (free_for(value) == 0 || (stored && is_far(value) && !dies(value))) return evict(reg);
    const Reg other = take(value, allocation_.hints.settled(value));
    out_.push_back(make_move(in_register(value, other), in_register(value, reg)));
    now_.release(reg);
    now_.put(other, value, stored);
  }

  static bool is_fixed(const Operand& operand) {
    return operand.reg != kNoReg && operand.value != kNone && !operand.in_memory();
  }

  static int count_free_uses(const Instr& instr, Value value) {
    int count = 0;
    for_each_used_value(instr, [&](Value used, Reg reg) { count += used == value && reg == kNoReg ? 1 : 0; });
    return count;
  }

  /// Clears the registers that the instruction demands or destroys, and gives the moves that fill the former.
  std::vector<Move> make_way(Instr& instr) {
    std::vector<Move> moves;
    RegSet destroyed =
        (instr.preserves ? 0 : instr.clobbers) | (defined_value(instr) != kNone ? bit(instr.result.reg) : 0);
    RegSet demanded = 0;
    for (const Operand& operand : instr.operands) {
      if (!is_fixed(operand)) continue;
      const Operand from = operand.is(Kind::Constant) ? as_constant(operand.value) : now_.place_of(operand.value);
      moves.push_back({in_register(operand.value, operand.reg), from});
      demanded |= bit(operand.reg) | bit(from.reg);
      const bool is_there = from.reg == operand.reg && count_free_uses(instr, operand.value) == 0;
      if (!is_there && !instr.preserves) destroyed |= bit(operand.reg);
    }
    locked_ = destroyed | demanded;
    // The nearest values get the registers that survive.
    for (RegSet rest = destroyed & now_.used; rest != 0;) {
      Reg nearest = first_of(rest);
      for_each_reg(rest, [&](Reg reg) { nearest = next_[now_.held[reg]] < next_[now_.held[nearest]] ? reg : nearest; });
      rest &= ~bit(nearest);
      const Value value = now_.held[nearest];
      if (dies(value) && count_free_uses(instr, value) == 0) {
        now_.release(nearest);
      } else {
        vacate(nearest);
      }
    }
    locked_ = destroyed | demanded;
    return moves;
  }

  void order_operands(Instr& instr, Reg wanted) const {
    if (!instr.operands[1].is(Kind::Register)) return;
    const auto merit = [&](const Operand& operand) {
      const Reg reg = now_.find(operand.value);
      return std::pair(reg != kNoReg && dies(operand.value), reg == wanted);
    };
    if (merit(instr.operands[1]) > merit(instr.operands[0])) std::swap(instr.operands[0], instr.operands[1]);
  }

  void load_operands(Instr& instr, Reg wanted) {
    for_each_used_value(instr, [&](Value value, Reg) { locked_ |= bit(now_.find(value)); });
    const auto touches_memory = [&](const Operand& operand) {
      return operand.in_memory() || (operand.is(Kind::Constant) && is_real(code_.function[operand.value].type));
    };
    bool may_use_slot =
        instr.form != nullptr && std::none_of(instr.operands.begin(), instr.operands.end(), touches_memory);
    for (std::size_t i = 0; i < instr.operands.size(); ++i) {
      Operand& operand = instr.operands[i];
      if (is_fixed(operand)) continue;
      if (may_use_slot && i < 8 && (instr.form->memory_operands >> i & 1U) != 0 && operand.is(Kind::Register) &&
          operand.value != kNone && now_.find(operand.value) == kNoReg &&
          (is_far(operand.value) || free_for(operand.value) == 0)) {
        operand = in_slot(operand.value);
        may_use_slot = false;
      }
      for_each_value(operand, [&](Value value, Reg& reg) {
        reg = now_.find(value);
        if (reg != kNoReg) return;
        const Reg settled = allocation_.hints.settled(value);
        reg = take(value, dies(value) ? wanted : settled != kNoReg ? settled : allocation_.hints.wanted(value));
        out_.push_back(make_move(in_register(value, reg), in_slot(value)));
        now_.put(reg, value, true);
      });
    }
  }

  /// Returns kNoReg if the instruction is no longer tied.
  Reg place_tied_result(Instr& instr, Reg wanted) {
    Operand& first = instr.operands[0];
    const Value result = instr.result.value;
    const bool can_untie =
        instr.form->untied != nullptr &&
        std::none_of(instr.operands.begin(), instr.operands.end(), [](const Operand& o) { return o.in_memory(); });
    if (can_untie && wanted != first.reg && (!dies(first.value) || (free_for(result) & bit(wanted)) != 0)) {
      instr.form = instr.form->untied;
      return kNoReg;
    }
    if (dies(first.value)) return first.reg;
    const bool should_leave =
        free_for(result) == 0 && farthest((allocation_.class_of(result) & ~locked_) | bit(first.reg)) == first.reg;
    const bool is_idle =
        (now_.stored & bit(first.reg)) != 0 && is_far(first.value) && code_.flow.loops.of(block_) == kNone;
    if (wanted == first.reg || should_leave || is_idle) {
      vacate(first.reg);
      return first.reg;
    }
    const Reg reg = take(result, wanted);
    if (instr.form->loaded != nullptr && instr.operands[1].is(Kind::Memory)) {
      // A copy would delay the first operand, which a load of the second does not.
      const Operand held = in_register(result, reg);
      out_.push_back({.type = instr.type,
                      .form = instr.form->loaded,
                      .origin = instr.origin,
                      .result = held,
                      .operands = {instr.operands[1]}});
      release_dead_operands(out_.back(), 0);
      instr.operands = {held, Operand(first)};
      return reg;
    }
    out_.push_back(make_move(in_register(first.value, reg), first));
    return first.reg = reg;
  }

  void release_dead_operands(const Instr& instr, RegSet unlockable) {
    for_each_used_value(instr, [&](Value value, Reg) {
      const Reg reg = dies(value) ? now_.find(value) : kNoReg;
      if (reg == kNoReg) return;
      now_.release(reg);
      locked_ &= ~(bit(reg) & unlockable);
    });
  }

  /// Pushes the live registers that a preserving call destroys, and gives the moves that pop them.
  std::vector<Instr> save_registers(const Instr& call) {
    std::vector<Instr> restores;
    for_each_reg(call.preserves ? now_.used & call.clobbers : 0, [&](Reg reg) {
      const Operand held = in_register(now_.held[reg], reg);
      const Operand saved = {
          .kind = Kind::Saved, .value = held.value, .offset = static_cast<std::int32_t>(restores.size())};
      out_.push_back(make_move(saved, held));
      restores.push_back(make_move(held, saved));
      if (code_.is_pointer(held.value) && call.clobbers == kEveryReg) code_.blocks[block_].roots.push_back(saved);
    });
    return restores;
  }

  void list_roots(const Instr& call) {
    std::vector<Value> pointers;
    for (const LiveValue live : live_out_) {
      if (code_.is_pointer(live.value) && live.value != defined_value(call) && now_.is_stored(live.value))
        pointers.push_back(live.value);
    }
    std::sort(pointers.begin(), pointers.end());
    pointers.erase(std::unique(pointers.begin(), pointers.end()), pointers.end());
    for (const Value value : pointers) code_.blocks[block_].roots.push_back(in_slot(value));
  }

  void allocate(Instr& instr) {
    for_each_used_value(instr, [&](Value, Reg) { advance(); });
    const Value result = defined_value(instr);
    const Reg wanted = result == kNone ? kNoReg : allocation_.hints.wanted(result);
    const unsigned traits = instr.form == nullptr ? 0 : instr.form->traits;
    if ((traits & kSwaps) != 0) order_operands(instr, wanted);
    std::vector<Move> moves = make_way(instr);
    const RegSet constrained = locked_;
    load_operands(instr, wanted);

    if ((traits & kTied) != 0) instr.result.reg = place_tied_result(instr, wanted);
    release_dead_operands(instr, (traits & kEarlyResult) != 0 ? 0 : ~constrained);
    if (result != kNone && instr.result.reg == kNoReg) instr.result.reg = take(result, wanted);

    const std::vector<Instr> restores = save_registers(instr);
    if (instr.clobbers == kEveryReg) list_roots(instr);
    // Slots have no numbers yet, but these moves write only registers.
    sequence_moves(allocation_.target, std::move(moves), out_);
    for (Operand& operand : instr.operands) {
      if (is_fixed(operand)) operand.kind = Kind::Register;
    }
    const Reg result_reg = instr.result.reg;
    out_.push_back(std::move(instr));
    out_.insert(out_.end(), restores.rbegin(), restores.rend());
    if (result == kNone) return;
    advance();
    if (!dies(result)) now_.put(result_reg, result, false);
  }

  Allocation& allocation_;
  Code& code_;
  std::vector<Distance> next_;  // the position of each value's next use; kNever between blocks
  std::vector<LiveValue> later_;
  std::vector<LiveValue> live_out_;
  std::vector<Instr> in_;
  std::vector<Instr> out_;
  BlockId block_ = kNone;
  Distance position_ = 0;
  Holdings now_;
  RegSet locked_ = 0;     // by the current instruction
  RegSet promised_ = 0;   // to the loop's header, or to a demand in this block
  RegSet contested_ = 0;  // destroyed somewhere in the loop
};

}  // namespace

void allocate_registers(const Target& target, Code& code) {
  Allocation allocation(target, code);
  BlockAllocator allocator(allocation);
  for (const BlockId block : code.flow.loops.order()) allocator.run(block);
  assign_slots_and_connect(allocation);
}

}  // namespace kiloton::native
