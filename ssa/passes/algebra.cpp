#include "ssa/passes/algebra.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "ssa/builder.h"
#include "ssa/effects.h"
#include "ssa/passes/evaluate.h"

namespace kiloton::ssa {
namespace {

constexpr std::uint64_t all_bits(Type type) { return zero_extend(UINT64_MAX, type); }
constexpr std::uint64_t sign_bit(Type type) { return all_bits(type) / 2 + 1; }
constexpr bool is_extension(Op op) { return op == Op::ExtendS || op == Op::ExtendU; }

/// Offsets stay small enough to add to one another, and to fit any target's displacement.
constexpr bool is_small_offset(std::int64_t offset) { return offset > -(1 << 24) && offset < (1 << 24); }

}  // namespace

Value Algebra::binary(Op op, Value left, Value right) {
  return emit(op, has(op, kCompares) ? Type::I32 : arithmetic_type(function_[left].type), {left, right});
}

Value Algebra::with_constant(Op op, Value left, std::uint64_t right) {
  const bool is_shift = op >= Op::Shl && op <= Op::Ror;
  return binary(op, left, function_.constant(is_shift ? Type::I32 : function_[left].type, right));
}

bool Algebra::matches(Value value, Op op, std::int64_t& constant) const {
  if (function_[value].op != op || !function_.is_constant(operand(value, 1))) return false;
  constant = function_[operand(value, 1)].imm;
  return true;
}

std::uint64_t Algebra::possible_bits(Value value, int depth) const {
  const Inst& inst = function_[value];
  const std::uint64_t all = all_bits(inst.type);
  if (inst.op == Op::Const) return zero_extend(inst.imm, inst.type);
  if (has(inst.op, kCompares)) return 1;
  if (inst.op == Op::Allocate) return ~std::uint64_t{KT_POINTER_TAG_MASK};
  if (inst.op == Op::Address) {
    const bool is_aligned = module_.symbols[inst.aux].data != kNone && (inst.imm & KT_POINTER_TAG_MASK) == 0;
    return is_aligned ? ~std::uint64_t{KT_POINTER_TAG_MASK} : all;
  }
  if (depth == 0) return all;
  const auto of = [&](std::size_t index) { return possible_bits(inst.args[index], depth - 1); };
  std::int64_t count = 0;
  switch (inst.op) {
    case Op::And:
      return of(0) & of(1);
    case Op::Or:
    case Op::Xor:
      return of(0) | of(1);
    case Op::Add: {
      const std::uint64_t addend = function_.is_constant(inst.args[1]) ? of(1) : all;
      const std::uint64_t other = addend == all ? all : of(0);
      return (other & addend) == 0 ? other | addend : all;
    }
    case Op::Select:
      return of(1) | of(2);
    case Op::ExtendU:
    case Op::Truncate:
      return of(0) & all;
    case Op::Shl:
      return matches(value, Op::Shl, count) ? of(0) << (count & (bits_of(inst.type) - 1)) & all : all;
    case Op::ShrU:
      return matches(value, Op::ShrU, count) ? of(0) >> (count & (bits_of(inst.type) - 1)) : all;
    default:
      return all;
  }
}

bool Algebra::sets_bits(Value value, std::int64_t& bits) const {
  return matches(value, Op::Or, bits) || (matches(value, Op::Add, bits) && (possible_bits(operand(value)) & bits) == 0);
}

Value Algebra::rewrite(Inst& inst) {
  if (inst.op == Op::Copy) return inst.args[0];
  if (inst.op == Op::Load || inst.op == Op::Store) {
    normalize_address(inst);
    return inst.op == Op::Load ? read_constant(inst) : kNone;
  }
  if (inst.op == Op::Select) return rewrite_select(inst);
  if (inst.op < Op::Add || inst.op > Op::FLe) return kNone;

  const auto rank = [&](Value value) {
    return std::pair(function_.is_constant(value), has(function_[value].op, kFloating));
  };
  if (has(inst.op, kCommutes) && rank(inst.args[0]) > rank(inst.args[1])) std::swap(inst.args[0], inst.args[1]);
  const Value left = inst.args.front();
  const Value right = inst.args.back();
  const std::int64_t constant = function_[right].imm;
  if (function_.is_constant(left) && function_.is_constant(right)) {
    const auto bits = evaluate(inst.op, function_[left].type, inst.type, function_[left].imm, constant);
    return bits ? function_.constant(inst.type, *bits) : kNone;
  }
  if (inst.args.size() == 1) return rewrite_conversion(inst);
  if (is_real(function_[left].type)) return rewrite_real(inst);
  if (left == right) return rewrite_same_operands(inst);
  if (inst.op >= Op::Eq && inst.op <= Op::LtU) return rewrite_comparison(inst);
  if (!function_.is_constant(right)) return rewrite_variables(inst);
  if (inst.op <= Op::Sub) return rewrite_sum(inst, left, constant);
  if (inst.op <= Op::RemU) return rewrite_product(inst, left, constant);
  if (inst.op <= Op::Xor) return rewrite_bits(inst, left, constant);
  return inst.op <= Op::Ror ? rewrite_shift(inst, left, constant) : rewrite_overflow(inst, left, constant);
}

Value Algebra::rewrite_same_operands(const Inst& inst) {
  switch (inst.op) {
    case Op::Add:
      return with_constant(Op::Shl, inst.args[0], 1);
    case Op::And:
    case Op::Or:
      return inst.args[0];
    case Op::Eq:
      return function_.constant(inst.type, 1);
    case Op::Sub:
    case Op::Xor:
    case Op::LtS:
    case Op::LtU:
    case Op::SubOverflowsS:
      return function_.constant(inst.type, 0);
    default:
      return kNone;
  }
}

Value Algebra::rewrite_sum(const Inst& inst, Value left, std::int64_t right) {
  const auto addend = static_cast<std::uint64_t>(right);
  std::int64_t inner = 0;
  if (right == 0) return left;
  if (inst.op == Op::Sub) return with_constant(Op::Add, left, 0 - addend);
  if (matches(left, Op::Add, inner)) return with_constant(Op::Add, operand(left), addend + inner);
  if (function_[left].op == Op::Address && is_small_offset(right) && is_small_offset(function_[left].imm)) {
    return function_.address(function_[left].aux, function_[left].imm + right);
  }
  return kNone;
}

Value Algebra::rewrite_product(const Inst& inst, Value left, std::int64_t right) {
  const std::uint64_t factor = zero_extend(right, inst.type);
  const bool is_power = std::has_single_bit(factor);
  const bool is_natural = right > 0 && (possible_bits(left) & sign_bit(inst.type)) == 0;
  std::int64_t inner = 0;
  switch (inst.op) {
    case Op::Mul:
      if (right == 0) return inst.args[1];
      if (right == -1) return emit(Op::Neg, inst.type, {left});
      if (matches(left, Op::Mul, inner)) return with_constant(Op::Mul, operand(left), factor * inner);
      return is_power ? with_constant(Op::Shl, left, std::countr_zero(factor)) : kNone;
    case Op::DivU:
      return is_power ? with_constant(Op::ShrU, left, std::countr_zero(factor)) : kNone;
    case Op::RemU:
      return is_power ? with_constant(Op::And, left, factor - 1) : kNone;
    case Op::DivS:
      if (right == 1 || right == -1) return with_constant(Op::Mul, left, factor);
      return is_natural ? with_constant(Op::DivU, left, factor) : kNone;
    case Op::RemS:
      if (right == 1 || right == -1) return function_.constant(inst.type, 0);
      return is_natural ? with_constant(Op::RemU, left, factor) : kNone;
    default:
      return kNone;
  }
}

Value Algebra::rewrite_bits(const Inst& inst, Value left, std::int64_t right) {
  const std::uint64_t mask = zero_extend(right, inst.type);
  std::int64_t inner = 0;
  if (matches(left, inst.op, inner)) {
    return with_constant(inst.op, operand(left), *evaluate(inst.op, inst.type, inst.type, inner, right));
  }
  if (inst.op != Op::And) {
    if (right == -1) return inst.op == Op::Or ? inst.args[1] : emit(Op::Not, inst.type, {left});
    return right == 0 ? left : kNone;
  }
  const std::uint64_t possible = possible_bits(left);
  if ((possible & mask) == 0) return function_.constant(inst.type, 0);
  if ((possible & ~mask) == 0) return left;
  if (sets_bits(left, inner) && (inner & right) == right) return inst.args[1];
  if (sets_bits(left, inner) && (inner & right) == 0) return with_constant(Op::And, operand(left), mask);
  return kNone;
}

Value Algebra::rewrite_shift(const Inst& inst, Value left, std::int64_t count) {
  const std::int64_t width = bits_of(inst.type);
  if (count < 0 || count >= width) return with_constant(inst.op, left, count & (width - 1));
  if (count == 0) return left;
  if (inst.op >= Op::Rol) return kNone;
  std::int64_t inner = 0;
  if (matches(left, inst.op, inner) && inner >= 0 && inner + count < width) {
    return with_constant(inst.op, operand(left), inner + count);
  }
  if (inst.op == Op::Shl) {
    const bool shifts_back = (matches(left, Op::ShrS, inner) || matches(left, Op::ShrU, inner)) && inner == count;
    return shifts_back ? with_constant(Op::And, operand(left), UINT64_MAX << count) : kNone;
  }
  if (sets_bits(left, inner) && inner >> count == 0) return with_constant(inst.op, operand(left), count);
  if (inst.op == Op::ShrS && (possible_bits(left) & sign_bit(inst.type)) == 0) {
    return with_constant(Op::ShrU, left, count);
  }
  // A number that is tagged and then untagged.
  if (matches(left, Op::Shl, inner) && inner == count) {
    const Value number = operand(left);
    if (inst.op == Op::ShrU) return with_constant(Op::And, number, all_bits(inst.type) >> count);
    if (is_extension(function_[number].op) && bits_of(function_[operand(number)].type) + count < width) return number;
  }
  return kNone;
}

Value Algebra::rewrite_equality(Value left, std::int64_t right) {
  const Type type = function_[left].type;
  const std::uint64_t possible = possible_bits(left);
  const auto bits = static_cast<std::uint64_t>(right);
  std::int64_t inner = 0;
  if ((zero_extend(bits, type) & ~possible) != 0) return function_.constant(Type::I32, 0);
  const bool is_object = function_[left].op == Op::Allocate ||
                         (function_[left].op == Op::Address && module_.symbols[function_[left].aux].data != kNone &&
                          is_small_offset(right));
  if (is_object) return function_.constant(Type::I32, 0);
  if (possible == 1 && type == Type::I32) return right == 1 ? left : with_constant(Op::Xor, left, 1);
  if (right != 0 && std::has_single_bit(possible)) return with_constant(Op::Xor, with_constant(Op::Eq, left, 0), 1);
  if (matches(left, Op::Xor, inner)) return with_constant(Op::Eq, operand(left), right ^ inner);
  // A truth value that was tagged.
  if (sets_bits(left, inner) && (possible_bits(operand(left)) & inner) == 0)
    return with_constant(Op::Eq, operand(left), right ^ inner);
  if (right == 0 && matches(left, Op::Shl, inner) && possible_bits(operand(left)) == 1)
    return with_constant(Op::Eq, operand(left), 0);
  if (matches(left, Op::ShrU, inner) && inner == 1 && is_header(function_[operand(left)])) {
    return with_constant(Op::Eq, operand(left), 2 * bits + 1);
  }
  // A remainder by a power of two is zero just when the low bits are.
  if (right == 0 && matches(left, Op::RemS, inner) && inner > 0 && std::has_single_bit(zero_extend(inner, type))) {
    return with_constant(Op::Eq, with_constant(Op::And, operand(left), inner - 1), 0);
  }
  if (function_[left].op == Op::Select && function_.is_constant(operand(left, 1)) &&
      function_.is_constant(operand(left, 2))) {
    const Value if_true = function_.constant(Type::I32, function_.is_constant(operand(left, 1), right) ? 1 : 0);
    const Value if_false = function_.constant(Type::I32, function_.is_constant(operand(left, 2), right) ? 1 : 0);
    return emit(Op::Select, Type::I32, {operand(left), if_true, if_false});
  }
  return kNone;
}

Value Algebra::rewrite_comparison(const Inst& inst) {
  const Value left = inst.args[0];
  const Value right = inst.args[1];
  if (inst.op == Op::Eq && function_.is_constant(right)) {
    if (const Value simpler = rewrite_equality(left, function_[right].imm); simpler != kNone) return simpler;
  }
  for (const auto& [round_trip, length] : {std::pair(left, right), std::pair(right, left)}) {
    if (inst.op != Op::Eq || function_[round_trip].op != Op::ExtendS || !is_length(function_[length])) continue;
    const Inst& narrow = function_[operand(round_trip)];
    if (narrow.op != Op::Truncate || narrow.args[0] != length) continue;
    const Value most = function_.constant(Type::I64, sign_bit(narrow.type) - 1);
    return with_constant(Op::Xor, binary(Op::LtS, most, length), 1);
  }
  if (inst.op == Op::LtU && function_.is_constant(right)) {
    const std::uint64_t bound = zero_extend(function_[right].imm, function_[right].type);
    if (bound == 0 || possible_bits(left) < bound) return function_.constant(Type::I32, bound != 0 ? 1 : 0);
  }

  // Compare in the narrow type if both sides come from it by one kind of extension.
  const Value extended = function_.is_constant(left) ? right : left;
  const Op extension = function_[extended].op;
  if (!is_extension(extension)) return kNone;
  const Type narrow = function_[operand(extended)].type;
  const auto narrowed = [&](Value value) {
    if (function_[value].op == extension && function_[operand(value)].type == narrow) return operand(value);
    if (!function_.is_constant(value)) return kNone;
    const std::int64_t bits = function_[value].imm;
    const bool fits =
        extension == Op::ExtendS ? sign_extend(bits, narrow) == bits : std::cmp_equal(zero_extend(bits, narrow), bits);
    return fits ? function_.constant(narrow, bits) : kNone;
  };
  const Value narrow_left = narrowed(left);
  const Value narrow_right = narrowed(right);
  if (narrow_left == kNone || narrow_right == kNone) return kNone;
  return binary(inst.op == Op::LtS && extension == Op::ExtendU ? Op::LtU : inst.op, narrow_left, narrow_right);
}

Value Algebra::rewrite_overflow(const Inst& inst, Value left, std::int64_t right) {
  const bool multiplies = inst.op == Op::MulOverflowsS || inst.op == Op::MulOverflowsU;
  if (right == 0 || (multiplies && right == 1)) return function_.constant(Type::I32, 0);
  const Type type = function_[left].type;
  if (inst.op == Op::SubOverflowsS && zero_extend(right, type) != sign_bit(type)) {
    return with_constant(Op::AddOverflowsS, left, -right);
  }
  return kNone;
}

Value Algebra::rewrite_variables(const Inst& inst) {
  const Value left = inst.args[0];
  const Value right = inst.args[1];
  std::int64_t up = 0;
  std::int64_t down = 0;
  switch (inst.op) {
    case Op::Add:
      return function_[right].op == Op::Neg ? binary(Op::Sub, left, operand(right)) : kNone;
    case Op::Sub:
      if (function_.is_constant(left, 0)) return emit(Op::Neg, inst.type, {right});
      if (function_[left].op == Op::Add && operand(left) == right) return operand(left, 1);
      if (function_[left].op == Op::Add && operand(left, 1) == right) return operand(left);
      return kNone;
    case Op::Or:
    case Op::Xor: {
      const bool shifts_apart = (matches(left, Op::Shl, up) && matches(right, Op::ShrU, down)) ||
                                (matches(right, Op::Shl, up) && matches(left, Op::ShrU, down));
      const bool rotates = shifts_apart && operand(left) == operand(right) && up + down == bits_of(inst.type);
      return rotates && up > 0 && down > 0 ? with_constant(Op::Rol, operand(left), up) : kNone;
    }
    default:
      return kNone;
  }
}

Value Algebra::rewrite_conversion(const Inst& inst) {
  const Value from = inst.args[0];
  const Op inner = function_[from].op;
  switch (inst.op) {
    case Op::Neg:
    case Op::Not:
    case Op::FNeg:
    case Op::Bitcast:
    case Op::ByteSwap:
      return inner == inst.op ? operand(from) : kNone;
    case Op::ExtendS:
      if (is_extension(inner)) return emit(inner, inst.type, {operand(from)});
      return (possible_bits(from) & sign_bit(function_[from].type)) == 0 ? emit(Op::ExtendU, inst.type, {from}) : kNone;
    case Op::ExtendU:
      if (inner == Op::Truncate && function_[operand(from)].type == inst.type &&
          possible_bits(operand(from)) <= all_bits(function_[from].type)) {
        return operand(from);
      }
      return inner == Op::ExtendU ? emit(inner, inst.type, {operand(from)}) : kNone;
    case Op::Truncate: {
      if (!is_extension(inner) && inner != Op::Truncate) return kNone;
      const unsigned source_bits = bits_of(function_[operand(from)].type);
      if (source_bits == bits_of(inst.type)) return operand(from);
      return emit(source_bits > bits_of(inst.type) ? Op::Truncate : inner, inst.type, {operand(from)});
    }
    default:
      return kNone;
  }
}

Value Algebra::rewrite_select(const Inst& inst) {
  const Value condition = inst.args[0];
  if (function_.is_constant(condition)) return inst.args[function_[condition].imm != 0 ? 1 : 2];
  if (inst.args[1] == inst.args[2]) return inst.args[1];
  if (possible_bits(condition) != 1) return kNone;
  std::int64_t mask = 0;
  if (matches(condition, Op::Xor, mask) && mask == 1) {
    return emit(Op::Select, inst.type, {operand(condition), inst.args[2], inst.args[1]});
  }
  if (inst.type != Type::I32) return kNone;
  if (function_.is_constant(inst.args[1], 1) && function_.is_constant(inst.args[2], 0)) return condition;
  const bool negates = function_.is_constant(inst.args[1], 0) && function_.is_constant(inst.args[2], 1);
  return negates ? with_constant(Op::Xor, condition, 1) : kNone;
}

/// Dividing by a power of two is multiplying by its exact reciprocal, in every rounding mode.
Value Algebra::rewrite_real(const Inst& inst) {
  if (inst.op != Op::FDiv || inst.type != Type::F64 || !function_.is_constant(inst.args[1])) return kNone;
  constexpr unsigned kFractionBits = 52;
  constexpr std::uint64_t kBias = 1023;
  const auto bits = static_cast<std::uint64_t>(function_[inst.args[1]].imm);
  const std::uint64_t exponent = bits >> kFractionBits;
  if (exponent << kFractionBits != bits || exponent == 0 || exponent >= 2 * kBias) return kNone;
  return with_constant(Op::FMul, inst.args[0], (2 * kBias - exponent) << kFractionBits);
}

void Algebra::normalize_address(Inst& access) {
  std::int64_t constant = 0;
  const auto absorb = [&](std::int64_t scale) {
    if (!is_small_offset(constant) || !is_small_offset(access.imm)) return false;
    access.imm += constant * scale;
    return true;
  };
  // The base of any other access must stay an object, for the write barrier.
  if (access.aux == kUnknownRegion && matches(access.args[0], Op::Add, constant) && absorb(1)) {
    access.args[0] = operand(access.args[0]);
  }
  if (access.scale == 0) return;
  if (matches(access.args[1], Op::Add, constant) && absorb(access.scale)) access.args[1] = operand(access.args[1]);
  if (matches(access.args[1], Op::Shl, constant) && constant > 0 && constant <= 3 && access.scale << constant <= 8) {
    access.scale <<= constant;
    access.args[1] = operand(access.args[1]);
  }
  constant = function_[access.args[1]].imm;
  if (function_.is_constant(access.args[1]) && absorb(access.scale)) {
    access.args.erase(access.args.begin() + 1);
    access.scale = 0;
  }
}

Value Algebra::read_constant(const Inst& load) {
  const Inst& base = function_[load.args[0]];
  if (base.op == Op::Allocate && is_header(load)) {
    return function_.constant(load.type, 2 * std::uint64_t{base.aux} + 1);
  }
  if (base.op != Op::Address || load.scale != 0 || module_.symbols[base.aux].data == kNone) return kNone;
  const Data& data = module_.data[module_.symbols[base.aux].data];
  const bool is_prefix = load.aux == kImmutableRegion && load.imm < 0 && load.imm >= KT_LENGTH_OFFSET;
  if (!is_prefix && (data.writable || (load.aux != kImmutableRegion && load.aux != kVectorRegion))) return kNone;
  const std::uint64_t offset = static_cast<std::uint64_t>(base.imm) + load.imm;
  const std::size_t size = bytes_of(load.type);
  if (offset >= data.bytes.size() || size > data.bytes.size() - offset) return kNone;
  const auto relocation = std::partition_point(data.relocations.begin(), data.relocations.end(),
                                               [&](const Relocation& r) { return r.offset + 8 <= offset; });
  if (relocation != data.relocations.end() && relocation->offset < offset + size) {
    const bool is_whole = relocation->offset == offset && arithmetic_type(load.type) == Type::I64;
    return is_whole ? function_.address(relocation->symbol, relocation->addend) : kNone;
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, &data.bytes[offset], size);
  return function_.constant(load.type, bits);
}

}  // namespace kiloton::ssa
