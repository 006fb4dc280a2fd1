// Words are computed exactly, in 128 bits, and then cut down.

#include "tests/fuzz/mir/reference_primitives.h"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace kiloton::fuzz {

using machine::Operation;
using machine::Primitive;

namespace {

using Exact = __int128_t;
using Arguments = std::span<const std::uint64_t>;

template <typename Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <typename Real>
std::uint64_t bits_of(Real real) {
  return std::bit_cast<BitsOf<Real>>(real);
}

void require(bool holds, const Primitive& primitive) {
  if (!holds) throw std::domain_error(primitive.name + " has no defined result here");
}

struct WordType {
  unsigned bits;
  bool is_signed;

  Exact value_of(std::uint64_t word) const {
    const bool is_negative = is_signed && (word >> (bits - 1) & 1U) != 0;
    return Exact{low_bits(word, bits)} - (is_negative ? Exact{1} << bits : 0);
  }
  bool holds(Exact value) const { return value_of(static_cast<std::uint64_t>(value)) == value; }
};

Exact of_words(const Primitive& primitive, WordType type, Arguments arguments) {
  const std::uint64_t word = arguments[0];
  const std::uint64_t second = arguments.size() > 1 ? arguments[1] : 0;
  const Exact a = type.value_of(word);
  const Exact b = type.value_of(second);
  // Only a product of unsigned 64-bit words can wrap here, and then it is negative, which is out of range too.
  const auto product = static_cast<Exact>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
  const unsigned turn = second % type.bits;
  // clang-format off
  switch (primitive.operation) {
    case Operation::Add: case Operation::PointerAdd: return a + b;
    case Operation::Sub: case Operation::PointerSub: case Operation::PointerDiff: return a - b;
    case Operation::Neg: return -a;
    case Operation::Mul: return product;
    case Operation::Quot: require(b != 0 && type.holds(a / b), primitive); return a / b;
    case Operation::Rem: require(b != 0 && type.holds(a / b), primitive); return a % b;
    case Operation::AddOverflows: return Exact{!type.holds(a + b)};
    case Operation::SubOverflows: return Exact{!type.holds(a - b)};
    case Operation::MulOverflows: return Exact{!type.holds(product)};
    case Operation::NegOverflows: return Exact{!type.holds(-a)};
    case Operation::And: return a & b;
    case Operation::Or: return a | b;
    case Operation::Xor: return a ^ b;
    case Operation::Not: return ~a;
    case Operation::ShiftLeft: require(second < type.bits, primitive); return word << second;
    case Operation::ShiftRight: require(second < type.bits, primitive); return a >> second;
    case Operation::RotateLeft: return a << turn | a >> (type.bits - turn);
    case Operation::RotateRight: return a >> turn | a << (type.bits - turn);
    case Operation::Equal: case Operation::PointerEqual: return Exact{a == b};
    case Operation::Less: case Operation::PointerLess: return Exact{a < b};
    case Operation::Resize: case Operation::WordAsReal: case Operation::PointerOfWord: case Operation::PointerToWord:
      return a;
    case Operation::PopCount: return std::popcount(word);
    case Operation::LeadingZeros: return type.bits - std::bit_width(word);
    case Operation::TrailingZeros: return word == 0 ? type.bits : std::countr_zero(word);
    case Operation::ByteSwap: return __builtin_bswap64(word) >> (64 - type.bits);
    case Operation::AssumeRange: require(b <= a && a <= type.value_of(arguments[2]), primitive); return 0;
    case Operation::Prefetch: case Operation::Touch: return 0;
    case Operation::WordToReal: {
      const auto exact = static_cast<long double>(a);  // wide enough for 64 bits, so it is rounded only once
      return primitive.result == machine::kReal32 ? bits_of(static_cast<float>(exact))
                                                  : bits_of(static_cast<double>(exact));
    }
    default: throw std::logic_error("the interpreter does not know " + primitive.name);
  }
  // clang-format on
}

template <typename Real>
std::uint64_t of_reals(const Primitive& primitive, WordType result, Arguments arguments) {
  const auto real_at = [&](std::size_t i) {
    return std::bit_cast<Real>(static_cast<BitsOf<Real>>(i < arguments.size() ? arguments[i] : 0));
  };
  const Real a = real_at(0);
  const Real b = real_at(1);
  // Through a pointer, or the compiler would expand these to code that assumes rounding to nearest.
  const auto library = [&](Real (*function)(Real)) {
    Real (*volatile hidden)(Real) = function;
    return bits_of(hidden(a));
  };
  // clang-format off
  switch (primitive.operation) {
    case Operation::RealToWord:
      require(std::abs(a) < 1e30 && result.holds(static_cast<Exact>(a)), primitive);
      return static_cast<std::uint64_t>(static_cast<Exact>(a));
    case Operation::RealAsWord: return arguments[0];
    case Operation::RealToReal:
      return result.bits == 32 ? bits_of(static_cast<float>(a)) : bits_of(static_cast<double>(a));
    case Operation::RealAdd: return bits_of(a + b);
    case Operation::RealSub: return bits_of(a - b);
    case Operation::RealMul: return bits_of(a * b);
    case Operation::RealDiv: return bits_of(a / b);
    case Operation::RealNeg: return bits_of(-a);
    case Operation::RealAbs: return bits_of(std::abs(a));
    case Operation::Sqrt: return bits_of(std::sqrt(a));
    case Operation::RealLess: return std::uint64_t{a < b};
    case Operation::RealLessEqual: return std::uint64_t{a <= b};
    case Operation::RealEqual: return std::uint64_t{a == b};
    case Operation::RealMaybeEqual: return std::uint64_t{a == b || std::isnan(a) || std::isnan(b)};
    case Operation::MulAdd: return bits_of(std::fma(a, b, real_at(2)));
    case Operation::MulSub: return bits_of(std::fma(a, b, -real_at(2)));
    case Operation::Ldexp: return bits_of(std::ldexp(a, static_cast<std::int32_t>(arguments[1])));
    case Operation::Atan2: return bits_of(std::atan2(a, b));
    case Operation::Pow: return bits_of(std::pow(a, b));
    case Operation::Round: return library(std::nearbyint);
    case Operation::Ceil: return library(std::ceil);
    case Operation::Floor: return library(std::floor);
    case Operation::Trunc: return library(std::trunc);
    case Operation::Acos: return library(std::acos);
    case Operation::Asin: return library(std::asin);
    case Operation::Atan: return library(std::atan);
    case Operation::Cos: return library(std::cos);
    case Operation::Cosh: return library(std::cosh);
    case Operation::Exp: return library(std::exp);
    case Operation::Ln: return library(std::log);
    case Operation::Log10: return library(std::log10);
    case Operation::Sin: return library(std::sin);
    case Operation::Sinh: return library(std::sinh);
    case Operation::Tan: return library(std::tan);
    case Operation::Tanh: return library(std::tanh);
    default: throw std::logic_error("the interpreter does not know " + primitive.name);
  }
  // clang-format on
}

}  // namespace

std::uint64_t evaluate(const machine::Program& program, const Primitive& primitive, Arguments arguments) {
  const machine::TypeId first = primitive.arguments[0];
  const WordType result = {program.types[primitive.result].bits, primitive.is_signed};
  if (first == machine::kReal32) return low_bits(of_reals<float>(primitive, result, arguments), result.bits);
  if (first == machine::kReal64) return low_bits(of_reals<double>(primitive, result, arguments), result.bits);
  const WordType type = {first == machine::kAnyObjptr ? 64 : program.types[first].bits, primitive.is_signed};
  return low_bits(static_cast<std::uint64_t>(of_words(primitive, type, arguments)), result.bits);
}

}  // namespace kiloton::fuzz
