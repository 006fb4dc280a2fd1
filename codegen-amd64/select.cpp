#include "codegen-amd64/select.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kiloton::amd64 {

using native::as_constant;
using native::in_register;

namespace {

RegSet clobber_named(std::string_view name, std::uint32_t inline_asm) {
  if (name.starts_with('%')) name.remove_prefix(1);
  if (name == "cc" || name == "memory") return 0;
  for (Reg reg = 0; reg < kR15; ++reg) {
    if (std::find(std::begin(kIntegerNames[reg]), std::end(kIntegerNames[reg]), name) != std::end(kIntegerNames[reg]))
      return bit(reg);
  }
  for (unsigned number = 0; xmm(number) < native::kMaxRegs; ++number) {
    if (name == fmt::format("xmm{}", number)) return bit(xmm(number));
  }
  throw ssa::BadInlineAsm(
      inline_asm, fmt::format("inline assembly cannot clobber \"{}\": name rax to r14 or an xmm register", name));
}

}  // namespace

RegSet clobbers_of(const ssa::Module& module, std::uint32_t inline_asm) {
  RegSet all = 0;
  for (const std::string& name : module.inline_asms[inline_asm].clobbers) all |= clobber_named(name, inline_asm);
  return all;
}

bool Selector::is_free(const Inst& inst) const {
  if (inst.op == Op::Truncate) {
    const Inst& source = function_[inst.args[0]];
    const bool is_high_half =
        source.op == Op::ShrU && function_.is_constant(source.args[1]) && (function_[source.args[1]].imm & 63) >= 32;
    return inst.type < Type::I32 || is_high_half;
  }
  return inst.op == Op::ExtendU &&
         (function_[inst.args[0]].type == Type::I32 || function_[inst.args[0]].op == Op::Load);
}

bool Selector::fits_immediate(Value constant) const {
  return !is_real(function_[constant].type) && std::in_range<std::int32_t>(function_[constant].imm);
}

Operand Selector::any(Value value, Type width) {
  const bool is_pooled = function_.is_constant(value) && is_real(width);
  return is_pooled || is_immediate(value) ? as_constant(value) : reg_or_memory(value, width);
}

void Selector::unary(const Form& form, Type width, Value result, Value operand) {
  const Operand source = form.memory_operands != 0 ? reg_or_memory(operand, function_[operand].type) : reg(operand);
  emit(form, width, in_register(result), {source});
}

void Selector::binary(const Form& form, Type width, Value result, Value left, Value right) {
  const auto is_better_second = [&](Value value) {
    return function_.is_constant(value) || can_absorb_load(value, width);
  };
  if ((form.traits & native::kSwaps) != 0 && is_better_second(left) && !is_better_second(right)) std::swap(left, right);
  emit(form, width, in_register(result), {reg(left), any(right, width)});
}

bool Selector::select_scaled_sum(Value value, Value base, Value scaled, std::int32_t offset) {
  if (!can_absorb(scaled, Op::Shl) || !function_.is_constant(function_[scaled].args[1])) return false;
  const std::int64_t count = function_[function_[scaled].args[1]].imm;
  if (count < 1 || count > 3) return false;
  const Value index = reg(function_[scaled].args[0]).value;
  const Value start = base == kNone ? kNone : reg(base).value;
  const auto scale = static_cast<std::uint8_t>(1U << count);
  emit(form::kLea, wide(function_[value].type), in_register(value),
       {{.kind = Kind::Memory, .scale = scale, .value = start, .index = index, .offset = offset}});
  return true;
}

void Selector::select_sum(Value value, const Inst& inst) {
  const Value left = inst.args[0];
  const Value right = inst.args[1];
  if (is_immediate(right)) {
    if (select_scaled_sum(value, kNone, left, static_cast<std::int32_t>(function_[right].imm))) return;
    return binary(form::kAddConstant, wide(inst.type), value, left, right);
  }
  if (select_scaled_sum(value, left, right, 0) || select_scaled_sum(value, right, left, 0)) return;
  binary(is_immediate(left) ? form::kAddWithFlags : form::kAdd, wide(inst.type), value, left, right);
}

void Selector::select_product(Value value, const Inst& inst) {
  const Type width = wide(inst.type);
  if (!is_immediate(inst.args[1])) {
    return binary(form::kMul, width, value, inst.args[0], inst.args[1]);
  }
  const std::int64_t factor = function_[inst.args[1]].imm;
  if (factor == 2 || factor == 3 || factor == 5 || factor == 9) {
    const Value base = reg(inst.args[0]).value;
    const auto scale = static_cast<std::uint8_t>(factor - 1);
    emit(form::kLea, width, in_register(value), {{.kind = Kind::Memory, .scale = scale, .value = base, .index = base}});
  } else if (factor > 0 && std::has_single_bit(static_cast<std::uint64_t>(factor))) {
    emit(form::kShl, width, in_register(value),
         {reg(inst.args[0]), immediate(std::countr_zero(static_cast<std::uint64_t>(factor)))});
  } else {
    emit(form::kMulConstant, width, in_register(value),
         {reg_or_memory(inst.args[0], width), as_constant(inst.args[1])});
  }
}

void Selector::select_wide(const Form& form, Value value, Reg result, const Inst& inst) {
  const bool swaps = has(inst.op, ssa::kCommutes) && function_.is_constant(inst.args[1]);
  emit(form, inst.type, in_register(value, result),
       {reg(inst.args[swaps ? 1 : 0], kRax), reg(inst.args[swaps ? 0 : 1])});
}

void Selector::select_and(Value value, const Inst& inst) {
  const std::uint64_t mask =
      function_.is_constant(inst.args[1]) ? zero_extend(function_[inst.args[1]].imm, inst.type) : 0;
  if (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX) {
    const Type kept = mask == UINT8_MAX ? Type::I8 : mask == UINT16_MAX ? Type::I16 : Type::I32;
    return select_extension(value, Op::ExtendU, kept, reg(inst.args[0]));
  }
  binary(form::kAnd, wide(inst.type), value, inst.args[0], inst.args[1]);
}

void Selector::select_shift(const Form& form, Value value, const Inst& inst) {
  const Type width = inst.op == Op::Shl ? wide(inst.type) : inst.type;
  if (!function_.is_constant(inst.args[1])) {
    // The processor masks the count itself.
    Value count = inst.args[1];
    if (can_absorb(count, Op::And) && inst.type >= Type::I32 &&
        function_.is_constant(function_[count].args[1], bits_of(width) - 1)) {
      count = function_[count].args[0];
    }
    const bool takes_any_count = has_v3_ && inst.op <= Op::ShrU && width >= Type::I32;
    const Form& any_count = inst.op == Op::Shl ? form::kShlx : inst.op == Op::ShrS ? form::kSarx : form::kShrx;
    emit(takes_any_count ? any_count : form, width, in_register(value),
         {reg(inst.args[0]), reg(count, takes_any_count ? native::kNoReg : Reg{kRcx})});
    return;
  }
  const std::int64_t count = function_[inst.args[1]].imm & (bits_of(inst.type) - 1);
  if (inst.op == Op::Shl && count == 1) return unary(form::kDouble, width, value, inst.args[0]);
  emit(form, width, in_register(value), {reg(inst.args[0]), immediate(count)});
}

void Selector::select_bit_scan(Value value, const Inst& inst) {
  if (has_v3_)
    return unary(inst.op == Op::LeadingZeros ? form::kLeadingZeros : form::kTrailingZeros, inst.type, value,
                 inst.args[0]);
  const std::uint64_t width = bits_of(inst.type);
  if (inst.op == Op::TrailingZeros) {
    emit(form::kLowestBit, inst.type, in_register(value),
         {reg(inst.args[0]), reg(function_.constant(inst.type, width))});
    return;
  }
  // Flipping the low bits turns a position into a count of zeros, and 2 * width - 1 into the width.
  const Operand position = in_register(temporary(inst.type));
  emit(form::kHighestBit, inst.type, position, {reg(inst.args[0]), reg(function_.constant(inst.type, 2 * width - 1))});
  emit(form::kXor, inst.type, in_register(value), {position, immediate(static_cast<std::int64_t>(width) - 1)});
}

void Selector::select_extension(Value value, Op op, Type from, Operand source) {
  static constexpr const Form* kForms[2][3] = {{&form::kZeroExtend8, &form::kZeroExtend16, &form::kZeroExtend32},
                                               {&form::kSignExtend8, &form::kSignExtend16, &form::kSignExtend32}};
  emit(*kForms[op == Op::ExtendS ? 1 : 0][static_cast<unsigned>(from)], wide(function_[value].type), in_register(value),
       {source});
}

void Selector::select_real(Value value, const Inst& inst) {
  const Value first = inst.args[0];
  const Value last = inst.args.back();
  const Type from = function_[first].type;
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(from) - 1);
  const auto with_constant = [&](const Form& form, std::uint64_t bits) {
    emit(form, from, in_register(value), {reg(first), reg(function_.constant(from, bits))});
  };
  constexpr std::uint64_t kTwoTo63[] = {std::bit_cast<std::uint32_t>(0x1p63F), std::bit_cast<std::uint64_t>(0x1p63)};
  // clang-format off
  switch (inst.op) {
    case Op::FAdd: return binary(has_v3_ ? form::kAddRealAvx : form::kAddReal, from, value, first, last);
    case Op::FSub: return binary(has_v3_ ? form::kSubRealAvx : form::kSubReal, from, value, first, last);
    case Op::FMul: return binary(has_v3_ ? form::kMulRealAvx : form::kMulReal, from, value, first, last);
    case Op::FDiv: return binary(has_v3_ ? form::kDivRealAvx : form::kDivReal, from, value, first, last);
    case Op::FSqrt: return unary(form::kSquareRoot, from, value, first);
    case Op::FNeg: return with_constant(form::kXorReal, sign);
    case Op::FAbs: return with_constant(form::kAndReal, sign - 1);
    case Op::Bitcast: return unary(bits_of(from) == 32 ? form::kBits32 : form::kBits64, from, value, first);
    case Op::SignedToReal: return unary(from == Type::I32 ? form::kFromSigned32 : form::kFromSigned64, inst.type, value, first);
    case Op::UnsignedToReal: return unary(form::kFromUnsigned64, inst.type, value, first);
    case Op::RealToSigned: return unary(inst.type == Type::I64 ? form::kToSigned64 : form::kToSigned32, from, value, first);
    case Op::RealToUnsigned: return with_constant(form::kToUnsigned64, kTwoTo63[from == Type::F64 ? 1 : 0]);
    case Op::RealToReal: return unary(from == Type::F32 ? form::kWidenReal : form::kNarrowReal, from, value, first);
    default: throw std::logic_error(fmt::format("amd64 has no instruction for {}", info(inst.op).name));
  }
  // clang-format on
}

void Selector::store(Operand place, Value value) {
  const Type type = function_[value].type;
  if (is_real(type) && function_.is_constant(value)) {
    return store(place, function_.constant(type == Type::F32 ? Type::I32 : Type::I64, function_[value].imm));
  }
  emit(is_real(type) ? form::kStoreReal : form::kStore, type, {}, {place, reg_or_immediate(value)});
}

void Selector::select_store(const Inst& inst) {
  const Value stored = inst.args.back();
  const Inst change = function_[stored];
  const Form* in_place = change.op == Op::Add   ? &form::kAddToMemory
                         : change.op == Op::And ? &form::kAndToMemory
                         : change.op == Op::Or  ? &form::kOrToMemory
                         : change.op == Op::Xor ? &form::kXorToMemory
                                                : nullptr;
  for (std::size_t i = 0; i < 2 && in_place != nullptr && can_absorb(stored, change.op); ++i) {
    const Inst& load = function_[change.args[i]];
    if (can_absorb_load(change.args[i], change.type) && load.imm == inst.imm && load.scale == inst.scale &&
        std::equal(load.args.begin(), load.args.end(), inst.args.begin())) {
      emit(*in_place, change.type, {}, {address(inst), reg_or_immediate(change.args[1 - i])});
      return;
    }
  }
  store(address(inst), stored);
}

void Selector::load_address(Value value, Operand place) { emit(form::kLea, Type::I64, in_register(value), {place}); }

void Selector::advance_frontier(Operand bytes) {
  emit(form::kAddToMemory, Type::I64, {}, {in_register(kNone, kR15), bytes});
}

Operand Selector::select_table_entry(Value index, std::int32_t first_index) {
  const Operand table = in_register(temporary(Type::I64));
  const Operand offset = in_register(temporary(Type::I64));
  const Operand entry = in_register(temporary(Type::I64));
  const Operand cell = {
      .kind = Kind::Memory, .scale = 4, .value = table.value, .index = reg(index).value, .offset = -4 * first_index};
  emit(form::kTableAddress, Type::I64, table, {});
  emit(form::kSignExtend32, Type::I64, offset, {cell});
  emit(form::kAdd, Type::I64, entry, {offset, table});
  return entry;
}

void Selector::select_inline_asm(Value value, const Inst& inst) {
  using Constraint = ssa::InlineAsm::Constraint;
  const ssa::InlineAsm& code = module_.inline_asms[inst.aux];
  native::Instr instr = {.form = &form::kInlineAsm, .source = value};
  if (inst.type != Type::None) instr.result = in_register(value);
  instr.clobbers = clobbers_of(module_, inst.aux);
  for (std::size_t i = 0; i < inst.args.size(); ++i) {
    Operand operand = code.arguments[i] == Constraint::Immediate ? as_constant(inst.args[i]) : reg(inst.args[i]);
    if (code.arguments[i] == Constraint::Memory) operand.kind = Kind::Memory;
    instr.operands.push_back(operand);
  }
  emit(std::move(instr));
  if (inst.type != Type::I32) return;
  // The text need not leave zeros above its result.
  const Operand raw = in_register(temporary(Type::I32));
  last_emitted().result = raw;
  select_extension(value, Op::ExtendU, Type::I32, raw);
}

void Selector::select(Value value, const Inst& inst) {
  if (has(inst.op, ssa::kCompares)) return select_test(value, inst);
  if (inst.op == Op::InlineAsm) return select_inline_asm(value, inst);
  const Value first = inst.args[0];
  const Type from = function_[first].type;
  const Form& divide_signed = inst.type == Type::I32 ? form::kDivSigned32 : form::kDivSigned64;
  // clang-format off
  switch (inst.op) {
    case Op::Add: return select_sum(value, inst);
    case Op::Sub: return binary(form::kSub, wide(inst.type), value, first, inst.args[1]);
    case Op::Mul: return select_product(value, inst);
    case Op::MulHighS: return select_wide(form::kWideMulSigned, value, kRdx, inst);
    case Op::MulHighU: return select_wide(form::kWideMulUnsigned, value, kRdx, inst);
    case Op::DivS: return select_wide(divide_signed, value, kRax, inst);
    case Op::RemS: return select_wide(divide_signed, value, kRdx, inst);
    case Op::DivU: return select_wide(form::kDivUnsigned, value, kRax, inst);
    case Op::RemU: return select_wide(form::kDivUnsigned, value, kRdx, inst);
    case Op::Neg: return unary(form::kNeg, wide(inst.type), value, first);
    case Op::Not: return unary(form::kNot, wide(inst.type), value, first);
    case Op::And: return select_and(value, inst);
    case Op::Or: return binary(form::kOr, wide(inst.type), value, first, inst.args[1]);
    case Op::Xor: return binary(form::kXor, wide(inst.type), value, first, inst.args[1]);
    case Op::Shl: return select_shift(form::kShl, value, inst);
    case Op::ShrS: return select_shift(form::kSar, value, inst);
    case Op::ShrU: return select_shift(form::kShr, value, inst);
    case Op::Rol: return select_shift(form::kRol, value, inst);
    case Op::Ror: return select_shift(form::kRor, value, inst);
    case Op::PopCount: return unary(form::kPopCount, inst.type, value, first);
    case Op::LeadingZeros:
    case Op::TrailingZeros: return select_bit_scan(value, inst);
    case Op::ByteSwap: return unary(form::kByteSwap, inst.type, value, first);
    case Op::Select: return select_choice(value, inst);
    case Op::ExtendS:
    case Op::ExtendU: return select_extension(value, inst.op, from, reg_or_memory(first, from));
    case Op::Truncate: return select_extension(value, Op::ExtendU, inst.type, reg_or_memory(first, from));
    case Op::Store: return select_store(inst);
    case Op::Prefetch: emit(form::kPrefetch, Type::I64, {}, {{.kind = Kind::Memory, .value = reg(first).value}}); return;
    case Op::Touch: emit(form::kKeep, Type::I64, {}, {reg(first)}); return;
    case Op::Load:
      if (inst.type < Type::I32) return select_extension(value, Op::ExtendU, inst.type, address(inst));
      emit(is_real(inst.type) ? form::kLoadReal : form::kMove, inst.type, in_register(value), {address(inst)});
      return;
    default: return select_real(value, inst);
  }
  // clang-format on
}

}  // namespace kiloton::amd64
