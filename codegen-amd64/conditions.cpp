// A test sets the flags right before the instruction that reads them. The allocator puts only plain moves between the
// two, and those leave the flags alone; a constant may not, so constants are made first.

#include <cstddef>
#include <utility>

#include "codegen-amd64/select.h"
#include "ssa/builder.h"
#include "ssa/checked.h"
#include "ssa/lower/lower.h"

namespace kiloton::amd64 {

using native::as_constant;
using native::in_register;

Condition Selector::test_zero(Value value) {
  const Inst inst = function_[value];
  if (can_absorb(value, Op::And)) {
    const Value mask = inst.args[1];
    if (is_immediate(mask) && function_[mask].imm >= 0 && function_[mask].imm <= INT8_MAX) {
      emit(form::kTest, Type::I8, {}, {reg_or_memory(inst.args[0], inst.type), as_constant(mask)});
    } else {
      emit(form::kTest, inst.type, {}, {reg_or_memory(inst.args[0], inst.type), reg_or_immediate(mask)});
    }
  } else if (can_absorb_load(value, inst.type)) {
    emit(form::kCompare, inst.type, {}, {address(inst), immediate(0)});
  } else {
    emit(form::kTestSelf, inst.type, {}, {reg(value)});
  }
  return kEqual;
}

Condition Selector::compare_integers(const Inst& test) {
  Value left = test.args[0];
  Value right = test.args[1];
  const Type width = function_[left].type;
  const bool swaps = is_immediate(left);
  if (swaps) std::swap(left, right);
  if (test.op == Op::Eq && function_.is_constant(right, 0)) return test_zero(left);
  if (function_.is_constant(right, 0) && !can_absorb_load(left, width)) {
    emit(form::kTestSelf, width, {}, {reg(left)});
  } else if (is_immediate(right) || !can_absorb_load(right, width)) {
    emit(form::kCompare, width, {}, {reg_or_memory(left, width), reg_or_immediate(right)});
  } else {
    emit(form::kCompare, width, {}, {reg(left), reg_or_memory(right, width)});
  }
  if (test.op == Op::Eq) return kEqual;
  return test.op == Op::LtS ? (swaps ? kGreater : kLess) : (swaps ? kAbove : kBelow);
}

Condition Selector::test_overflow(Value result, Op test, Value left, Value right) {
  const Type width = function_[left].type;
  if (test == Op::MulOverflowsU) {
    emit(form::kWideMulUnsigned, width, {}, {reg(left, kRax), reg(right)});
  } else if (test == Op::MulOverflowsS && is_immediate(right)) {
    emit(form::kMulConstant, width, in_register(result), {reg_or_memory(left, width), as_constant(right)});
  } else if (test == Op::SubOverflowsS && function_.is_constant(left, 0)) {
    unary(form::kNeg, width, result, right);
  } else {
    binary(test == Op::MulOverflowsS   ? form::kMul
           : test == Op::SubOverflowsS ? form::kSub
                                       : form::kAddWithFlags,
           width, result, left, right);
  }
  return test == Op::AddOverflowsU ? kBelow : kOverflow;
}

Condition Selector::test_heap(Value bytes) {
  Operand end = in_register(kNone, kR15);
  if (!function_.is_constant(bytes) || static_cast<std::uint64_t>(function_[bytes].imm) > KT_HEAP_SLOP) {
    end = in_register(temporary(Type::I64));
    emit(form::kFrontierAfter, Type::I64, end, {reg(bytes), immediate(-KT_HEAP_SLOP)});
  }
  const Operand limit = {.kind = Kind::Static, .value = function_.address(state_), .offset = offsetof(KtState, limit)};
  emit(form::kPrefetch, Type::I64, {}, {{.kind = Kind::Memory, .reg = kR15, .offset = ssa::kPrefetchBytes}});
  emit(form::kCompare, Type::I64, {}, {end, limit});
  return kAbove;
}

Condition Selector::compare(const Inst& test) {
  const Value left = test.args[0];
  const Value right = test.args.back();
  const Type width = function_[left].type;
  switch (test.op) {
    case Op::Eq:
    case Op::LtS:
    case Op::LtU:
      return compare_integers(test);
    case Op::FEq:
    case Op::FEqOrUnordered:
      emit(form::kCompareReals, width, {}, {reg(left), any(right, width)});
      return test.op == Op::FEq ? kOrderedEqual : kEqual;
    case Op::FLt:
    case Op::FLe:
      // An unordered pair looks like "below", so the test is turned round.
      emit(form::kCompareReals, width, {}, {reg(right), any(left, width)});
      return test.op == Op::FLt ? kAbove : kAboveOrEqual;
    case Op::HeapExhausted:
      return test_heap(left);
    default:
      return test_overflow(temporary(ssa::arithmetic_type(width)), test.op, left, right);
  }
}

Condition Selector::test_nonzero(Value value, bool is_for_jump) {
  if (can_repeat(value) && (is_for_jump || function_[value].op != Op::FEq)) return compare(Inst(function_[value]));
  return opposite(test_zero(value));
}

std::uint8_t Selector::select_branch(Value value) { return test_nonzero(value, true); }

std::uint8_t Selector::select_checked(Value value, const Inst& inst) {
  return opposite(
      test_overflow(value, find_checked(&ssa::CheckedOp::checked, inst.op)->test, inst.args[0], inst.args[1]));
}

void Selector::select_test(Value value, const Inst& inst) {
  if (inst.op == Op::FEq)
    return binary(form::kRealsEqual, function_[inst.args[0]].type, value, inst.args[0], inst.args[1]);
  const Condition condition = compare(inst);
  emit(form::kSet, Type::I32, in_register(value), {}).condition = condition;
}

void Selector::select_choice(Value value, const Inst& inst) {
  const Operand if_nonzero = reg(inst.args[1]);
  const Operand if_zero = reg(inst.args[2]);
  const Condition condition = test_nonzero(inst.args[0], false);
  emit(form::kMoveIf, wide(inst.type), in_register(value), {if_zero, if_nonzero}).condition = condition;
}

}  // namespace kiloton::amd64
