#include "native/select.h"

#include <algorithm>
#include <utility>

namespace kiloton::native {

bool stub_supplies_arguments(const Target& target, const ssa::Module& module, const ssa::Function& function,
                             const ssa::Inst& call) {
  const ssa::CFunction& callee = module.c_functions[call.aux];
  const auto is_fixed_word = [&](Value arg) {
    return has(function[arg].op, ssa::kFloating) && !is_real(function[arg].type);
  };
  return callee.kind == ssa::CKind::Suspending && callee.symbol != kNone &&
         call.args.size() <= target.c.arguments[0].size() &&
         std::all_of(call.args.begin(), call.args.end(), is_fixed_word);
}

Selector::Selector(const Target& target, const ssa::Module& module, ssa::SymbolId area,
                   std::span<const RegSet> clobbers, Code& code)
    : target_(target),
      module_(module),
      function_(code.function),
      code_(code),
      area_(area),
      clobbers_(clobbers),
      home_(defining_blocks(function_)),
      stretch_(find_stretches(function_, code.flow.cfg)),
      uses_(count_uses(function_)),
      era_(uses_.size()),
      demanded_(uses_.size()) {
  std::uint32_t era = 0;
  for (const ssa::Block& block : function_.blocks) {
    ++era;
    for_each_definition(block, [&](Value value) {
      era_[value] = era;
      if (has(function_[value].op, ssa::kEffect)) ++era;
    });
  }
}

void Selector::run() {
  const auto& order = code_.flow.cfg.order();
  for (auto block = order.rbegin(); block != order.rend(); ++block) {
    block_ = *block;
    select_block();
  }
}

Value Selector::demand(Value value) {
  while (is_free(function_[value]) && function_[function_[value].args[0]].type != Type::Ptr &&
         !code_.is_floating(function_[value].args[0])) {
    value = function_[value].args[0];
  }
  if (value < demanded_.size()) demanded_[value] = true;
  return value;
}

Value Selector::temporary(Type type) { return function_.make({.op = Op::Param, .type = type}); }

Instr& Selector::emit(Instr instr) { return group_.emplace_back(std::move(instr)); }

Instr& Selector::emit(const Form& form, Type type, Operand result, std::initializer_list<Operand> operands) {
  return emit({.type = type, .clobbers = form.clobbers, .form = &form, .result = result, .operands = operands});
}

Operand Selector::reg(Value value, Reg fixed) {
  if (!code_.is_floating(value)) return in_register(demand(value), fixed);
  if (fixed != kNoReg) return {.kind = Kind::Constant, .reg = fixed, .value = value};
  const Operand held = in_register(temporary(function_[value].type));
  emit(make_move(held, as_constant(value)));
  return held;
}

Operand Selector::reg_or_immediate(Value value) { return is_immediate(value) ? as_constant(value) : reg(value); }

Operand Selector::reg_or_memory(Value value, Type width) {
  return can_absorb_load(value, width) ? address(ssa::Inst(function_[value])) : reg(value);
}

Operand Selector::address(const ssa::Inst& access) {
  const Value base = access.args[0];
  const auto offset = static_cast<std::int32_t>(access.imm);
  constexpr std::int64_t kNearby = 1 << 28;
  if (function_[base].op == Op::Address && module_.symbols[function_[base].aux].linkage == ssa::Linkage::Hidden &&
      access.scale == 0 && std::abs(offset) < kNearby && function_[base].imm > -kNearby &&
      function_[base].imm < kNearby) {
    return {.kind = Kind::Static, .value = base, .offset = offset};
  }
  const Value index = access.scale == 0 ? kNone : reg(access.args[1]).value;
  return {.kind = Kind::Memory, .scale = access.scale, .value = reg(base).value, .index = index, .offset = offset};
}

bool Selector::can_absorb(Value value, Op op) const {
  return function_[value].op == op && uses_[value] == 1 && home_[value] == block_;
}

bool Selector::can_absorb_load(Value value, Type width) const {
  return can_absorb(value, Op::Load) && era_[value] == era_[root_] && bits_of(function_[value].type) == bits_of(width);
}

bool Selector::can_repeat(Value test) const {
  const ssa::Inst& inst = function_[test];
  if (!has(inst.op, ssa::kCompares)) return false;
  if (inst.op == Op::HeapExhausted)
    return test == root_ || (home_[test] == block_ && test == function_.blocks[block_].insts.back());
  const auto is_read_next = [&](Value object) {
    return std::ranges::any_of(function_.blocks[block_].edges, [&](const ssa::Edge& edge) {
      const auto& next = function_.blocks[edge.target].insts;
      return !next.empty() && function_[next[0]].op == Op::Load && function_[next[0]].args[0] == object;
    });
  };
  if (function_.is_constant(inst.args.back()) && is_read_next(inst.args[0])) return true;
  return stretch_[home_[test]] == stretch_[block_] ||
         std::none_of(inst.args.begin(), inst.args.end(), [&](Value arg) { return code_.is_pointer(arg); });
}

Operand Selector::area_word(std::int32_t index) {
  return {.kind = Kind::Static, .value = function_.address(area_), .offset = index * kSlotBytes};
}

Operand Selector::heap(std::int32_t offset) const {
  return {.kind = Kind::Memory, .reg = target_.frontier, .offset = offset};
}

void Selector::end_group() {
  auto& instrs = code_.blocks[block_].instrs;
  for (Instr& instr : group_) instr.origin = function_[root_].origin;
  instrs.insert(instrs.end(), std::make_move_iterator(group_.rbegin()), std::make_move_iterator(group_.rend()));
  group_.clear();
}

/// The objects of a block are laid end to end above the frontier, which then moves once.
void Selector::select_block() {
  const std::vector<Value> insts = function_.blocks[block_].insts;
  const auto reads_frontier = [&](Op op) { return op == Op::HeapExhausted || op == Op::AllocateSequence; };
  std::vector<std::int32_t> pending(insts.size() + 1, 0);
  for (std::size_t i = 0; i < insts.size(); ++i) {
    const ssa::Inst& inst = function_[insts[i]];
    if (reads_frontier(inst.op)) continue;
    pending[i + 1] = pending[i] + (inst.op == Op::Allocate ? static_cast<std::int32_t>(inst.imm) : 0);
  }
  const auto catch_up = [&](std::int32_t bytes) {
    if (bytes != 0) advance_frontier(as_constant(function_.constant(Type::I64, bytes)));
  };

  root_ = function_.blocks[block_].terminator;
  catch_up(pending.back());
  select_terminator(root_, ssa::Inst(function_[root_]));
  end_group();
  for (std::size_t i = insts.size(); i-- > 0;) {
    root_ = insts[i];
    const ssa::Inst inst = function_[root_];
    if (reads_frontier(inst.op)) catch_up(pending[i]);
    if (inst.op == Op::Allocate || inst.op == Op::AllocateSequence) {
      select_allocation(root_, inst, inst.op == Op::Allocate ? pending[i] : 0);
    } else if (inst.op == Op::Shelve) {
      emit(make_move(on_shelf(inst.aux, inst.args[0]), reg(inst.args[0])));
    } else if (inst.op == Op::Fetch) {
      emit(make_move(in_register(root_), on_shelf(inst.aux, root_)));
    } else if (demanded_[root_] || has(inst.op, ssa::kEffect)) {
      select(root_, inst);
    }
    end_group();
  }
  if (block_ == ssa::kEntry) {
    receive(target_.ml.arguments);
  } else if (function_.terminator(code_.flow.cfg.predecessors(block_)[0].from).op == Op::Call) {
    receive(target_.ml.results);
  }
  end_group();
  std::reverse(code_.blocks[block_].instrs.begin(), code_.blocks[block_].instrs.end());
}

void Selector::select_allocation(Value value, const ssa::Inst& inst, std::int32_t start) {
  const bool is_sequence = inst.op == Op::AllocateSequence;
  const std::int32_t object = start + (is_sequence ? KT_SEQUENCE_PREFIX : KT_NORMAL_PREFIX);
  if (is_sequence) {
    store(heap(object + KT_COUNTER_OFFSET), function_.constant(Type::I64, 0));
    store(heap(object + KT_LENGTH_OFFSET), inst.args[1]);
  }
  store(heap(object + KT_HEADER_OFFSET), function_.constant(Type::I64, 2 * std::uint64_t{inst.aux} + 1));
  for (std::size_t i = 0; i < inst.args.size() && !is_sequence; i += 2) {
    store(heap(object + static_cast<std::int32_t>(function_[inst.args[i]].imm)), inst.args[i + 1]);
  }
  load_address(value, heap(object));
  if (is_sequence) advance_frontier(reg_or_immediate(inst.args[0]));
}

void Selector::receive(const ByClass<std::span<const Reg>>& registers) {
  code_.blocks[block_].has_arrivals = true;
  Places places(registers);
  for (const Value param : function_.blocks[block_].params) {
    const Reg place = places.next(function_[param].type);
    if (place != kNoReg) {
      code_.blocks[block_].arriving.push_back(in_register(param, place));
    } else if (demanded_[param]) {
      emit(make_move(in_register(param), area_word(places.area_words() - 1)));
    }
  }
}

void Selector::pass(Instr& instr, std::span<const Value> values, Places places) {
  for (const Value value : values) {
    const Reg place = places.next(function_[value].type);
    if (place != kNoReg) {
      instr.operands.push_back(reg(value, place));
    } else {
      emit(make_move(area_word(places.area_words() - 1), reg(value)));
    }
  }
}

void Selector::select_c_call(Value value, const ssa::Inst& inst) {
  const ssa::CFunction& callee = module_.c_functions[inst.aux];
  Instr call = {.role = Role::CallC, .preserves = code_.frequencies.is_cold(block_), .source = value};
  call.clobbers = callee.kind >= ssa::CKind::Suspending ? kEveryReg : target_.c.clobbers;
  std::span<const Value> args(inst.args.data(), inst.args.size());
  if (callee.symbol == kNone) {
    call.operands.push_back(reg(args[0], target_.c_address));
    args = args.subspan(1);
  }
  if (!stub_supplies_arguments(target_, module_, function_, inst)) pass(call, args, Places(target_.c.arguments));
  for (const Value result : function_.blocks[function_.blocks[block_].edges[0].target].params) {
    call.result = in_register(result, Places(target_.c.results).next(function_[result].type));
  }
  emit(std::move(call));
}

void Selector::select_terminator(Value value, const ssa::Inst& inst) {
  Instr exit = {.role = Role::Exit};
  const std::span<const Value> args(inst.args.data(), inst.args.size());
  switch (inst.op) {
    case Op::Jump:
      for (Value& arg : function_.blocks[block_].edges[0].args) arg = demand(arg);
      break;
    case Op::Branch:
      exit.condition = select_branch(args[0]);
      break;
    case Op::Switch:
      exit.operands.push_back(select_table_entry(args[0], static_cast<std::int32_t>(function_[args[1]].imm)));
      break;
    case Op::CallC:
      select_c_call(value, inst);
      break;
    case Op::Call:
    case Op::TailCall:
      exit.clobbers = clobbers_[inst.aux];
      // A landing's registers count even if the callee never goes there.
      for (const ssa::Edge& edge : function_.blocks[block_].edges) {
        for (const Operand& arrival : code_.blocks[edge.target].arriving) exit.clobbers |= bit(arrival.reg);
      }
      pass(exit, args, Places(target_.ml.arguments));
      break;
    case Op::Return:
    case Op::Raise:
      pass(exit, args, Places(target_.ml.results));
      break;
    default:
      if (has(inst.op, ssa::kChecked)) exit.condition = select_checked(value, inst);
  }
  emit(std::move(exit));
}

}  // namespace kiloton::native
