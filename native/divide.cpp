// Division by a constant as multiplication by a scaled reciprocal, after Granlund and Montgomery, "Division by
// Invariant Integers using Multiplication" (1994).

#include <bit>

#include "native/expand.h"

namespace kiloton::native {
namespace {

using ssa::Builder;
using ssa::Op;
using ssa::Type;
using ssa::Value;

__extension__ using Wide = unsigned __int128;

/// 2^power / divisor, rounded up. The divisor is no power of two.
Wide reciprocal(unsigned power, std::uint64_t divisor) { return (Wide{1} << power) / divisor + 1; }

Value divide_unsigned(Builder& at, Value dividend, std::uint64_t divisor) {
  const Type type = at.function[dividend].type;
  const unsigned width = bits_of(type);
  const auto floor_log = static_cast<unsigned>(std::bit_width(divisor) - 1);
  if (std::has_single_bit(divisor)) return at.with_constant(Op::ShrU, dividend, floor_log);
  const Wide factor = reciprocal(width + floor_log, divisor);
  const bool is_precise = factor * divisor - (Wide{1} << (width + floor_log)) <= Wide{1} << floor_log;
  if (type == Type::I32) {
    const Value wide = at.emit(Op::ExtendU, Type::I64, {dividend});
    const Value quotient = is_precise
                               ? at.with_constant(Op::ShrU, at.with_constant(Op::Mul, wide, factor), width + floor_log)
                               : at.with_constant(Op::MulHighU, wide, reciprocal(64, divisor));
    return at.emit(Op::Truncate, type, {quotient});
  }
  if (is_precise) return at.with_constant(Op::ShrU, at.with_constant(Op::MulHighU, dividend, factor), floor_log);
  // The factor needs 65 bits. Its top bit becomes an addition, halved so that it cannot overflow.
  const Wide low_factor = (((Wide{2} << floor_log) - divisor) << width) / divisor + 1;
  const Value high = at.with_constant(Op::MulHighU, dividend, low_factor);
  const Value half_rest = at.with_constant(Op::ShrU, at.binary(Op::Sub, dividend, high), 1);
  return at.with_constant(Op::ShrU, at.binary(Op::Add, half_rest, high), floor_log);
}

Value divide_signed(Builder& at, Value dividend, std::uint64_t magnitude) {
  if (magnitude == 1) return dividend;
  const Type type = at.function[dividend].type;
  const unsigned width = bits_of(type);
  const auto floor_log = static_cast<unsigned>(std::bit_width(magnitude) - 1);
  const Value sign = at.with_constant(Op::ShrS, dividend, width - 1);
  if (std::has_single_bit(magnitude)) {
    const Value bias = at.with_constant(Op::ShrU, sign, width - floor_log);
    return at.with_constant(Op::ShrS, at.binary(Op::Add, bias, dividend), floor_log);
  }
  const auto factor = static_cast<std::uint64_t>(reciprocal(width + floor_log, magnitude));
  if (type == Type::I32) {
    const Value product = at.with_constant(Op::Mul, at.emit(Op::ExtendS, Type::I64, {dividend}), factor);
    return at.binary(Op::Sub, at.emit(Op::Truncate, type, {at.with_constant(Op::ShrS, product, width + floor_log)}),
                     sign);
  }
  const Wide shorter = reciprocal(width - 1 + floor_log, magnitude);
  if (shorter * magnitude - (Wide{1} << (width - 1 + floor_log)) < Wide{1} << floor_log) {
    const Value high = at.with_constant(Op::MulHighS, dividend, shorter);
    return at.binary(Op::Sub, floor_log == 1 ? high : at.with_constant(Op::ShrS, high, floor_log - 1), sign);
  }
  // As a signed number the factor is 2^64 too small, which adding the dividend makes good.
  const Value high = at.binary(Op::Add, at.with_constant(Op::MulHighS, dividend, factor), dividend);
  return at.binary(Op::Sub, at.with_constant(Op::ShrS, high, floor_log), sign);
}

}  // namespace

Value divide_by_constant(Builder& at, bool is_signed, Value dividend, std::int64_t divisor) {
  const Type type = ssa::arithmetic_type(at.function[dividend].type);
  const auto bits = static_cast<std::uint64_t>(divisor);
  if (!is_signed) return divide_unsigned(at, dividend, zero_extend(bits, type));
  const Value quotient = divide_signed(at, dividend, divisor < 0 ? 0 - bits : bits);
  return divisor < 0 ? at.emit(Op::Neg, type, {quotient}) : quotient;
}

}  // namespace kiloton::native
