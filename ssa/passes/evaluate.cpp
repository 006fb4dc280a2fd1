#include "ssa/passes/evaluate.h"

#include <bit>
#include <cmath>

namespace kiloton::ssa {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

double real_of(std::int64_t bits, Type type) {
  return type == Type::F64 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::int32_t>(bits));
}

/// Only results that no rounding mode could change.
std::optional<std::uint64_t> evaluate_real(Op op, Type from, Type to, std::int64_t left, std::int64_t right) {
  const std::uint64_t sign = std::uint64_t{1} << (bits_of(from) - 1);
  constexpr std::int64_t kExactInFloat = 1 << 24;
  switch (op) {
    case Op::SignedToReal:
      if (left < -kExactInFloat || left > kExactInFloat) return std::nullopt;
      if (to == Type::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(left));
      return std::bit_cast<std::uint64_t>(static_cast<double>(left));
    case Op::FNeg:
      return static_cast<std::uint64_t>(left) ^ sign;
    case Op::FAbs:
      return static_cast<std::uint64_t>(left) & ~sign;
    case Op::FEq:
      return real_of(left, from) == real_of(right, from);
    case Op::FEqOrUnordered:
      return !std::islessgreater(real_of(left, from), real_of(right, from));
    case Op::FLt:
      return real_of(left, from) < real_of(right, from);
    case Op::FLe:
      return real_of(left, from) <= real_of(right, from);
    default:
      return std::nullopt;
  }
}

std::optional<std::uint64_t> evaluate_division(Op op, Type type, std::int64_t left, std::int64_t right) {
  if (right == 0) return std::nullopt;
  if (op == Op::DivU) return zero_extend(left, type) / zero_extend(right, type);
  if (op == Op::RemU) return zero_extend(left, type) % zero_extend(right, type);
  return static_cast<std::uint64_t>(op == Op::DivS ? Wide{left} / right : Wide{left} % right);
}

}  // namespace

std::optional<std::uint64_t> evaluate(Op op, Type from, Type to, std::int64_t left, std::int64_t right) {
  const unsigned width = bits_of(from);
  const std::uint64_t a = zero_extend(left, from);
  const std::uint64_t b = zero_extend(right, from);
  const auto count = static_cast<unsigned>(right) % width;
  const auto overflows = [&](Wide exact) { return exact != sign_extend(static_cast<std::uint64_t>(exact), from); };
  // clang-format off
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::MulHighS: return static_cast<std::uint64_t>((Wide{left} * right) >> 64U);
    case Op::MulHighU: return static_cast<std::uint64_t>((UnsignedWide{a} * b) >> 64U);
    case Op::Neg: return 0 - a;
    case Op::DivS: case Op::DivU: case Op::RemS: case Op::RemU: return evaluate_division(op, from, left, right);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Shl: return a << count;
    case Op::ShrS: return left >> count;
    case Op::ShrU: return a >> count;
    case Op::Rol: return a << count | a >> ((width - count) % width);
    case Op::Ror: return a >> count | a << ((width - count) % width);
    case Op::PopCount: return std::popcount(a);
    case Op::LeadingZeros: return width - std::bit_width(a);
    case Op::TrailingZeros: return a == 0 ? width : std::countr_zero(a);
    case Op::ByteSwap: return __builtin_bswap64(a) >> (64 - width);
    case Op::Eq: return a == b;
    case Op::LtS: return left < right;
    case Op::LtU: return a < b;
    case Op::AddOverflowsS: return overflows(Wide{left} + right);
    case Op::AddOverflowsU: return zero_extend(a + b, from) < a;
    case Op::SubOverflowsS: return overflows(Wide{left} - right);
    case Op::MulOverflowsS: return overflows(Wide{left} * right);
    case Op::MulOverflowsU: return UnsignedWide{a} * b != zero_extend(a * b, from);
    case Op::ExtendS: return left;
    case Op::ExtendU: case Op::Truncate: case Op::Bitcast: return a;
    default: return evaluate_real(op, from, to, left, right);
  }
  // clang-format on
}

}  // namespace kiloton::ssa
