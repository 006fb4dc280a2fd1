// The shortest digits come from Dragonbox. For a given number of digits, the task is to round value * 10^scale to an
// integer. The value is m * 2^e, so that is the fraction m * 5^scale * 2^(e + scale), which for everyday magnitudes and
// precisions is exact in 128 bits. The C library's printf, which is exact too but ten times slower, takes what is left.
#include <dragonbox/dragonbox.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "runtime/numbers/real.h"

namespace kiloton::runtime {
namespace {

using Wide = __uint128_t;

// No double has a non-zero digit further than this from its first digit, or from the point.
constexpr int kMaxDigits = 1074;
constexpr int kMaxWholeDigits = 309;
std::array<char, kMaxWholeDigits + kMaxDigits + 32> buffer;

template <size_t count>
constexpr std::array<uint64_t, count> powers_of(uint64_t base) {
  std::array<uint64_t, count> powers = {1};
  for (size_t i = 1; i < count; ++i) powers[i] = powers[i - 1] * base;
  return powers;
}
constexpr auto kPowersOfFive = powers_of<28>(5);
constexpr auto kPowersOfTen = powers_of<19>(10);

// significand * 2^exponent
struct Binary {
  uint64_t significand;
  int exponent;
};

// Of a positive normal value. A subnormal one comes out wrong, but with an exponent that scale_exactly refuses.
Binary decompose(double value) {
  constexpr int kFractionBits = 52;
  constexpr uint64_t kHiddenBit = uint64_t{1} << kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(value);
  return {(bits & (kHiddenBit - 1)) | kHiddenBit, static_cast<int>(bits >> kFractionBits) - 1023 - kFractionBits};
}

// The power of ten of the leading digit, or one less.
int estimate_decimal_exponent(Binary value) {
  constexpr int kScaledLog2 = 315653;  // log10(2) * 2^20
  return ((value.exponent + 52) * kScaledLog2) >> 20;
}

bool shift_left(Wide& value, int bits) {
  if (bits >= 127 || (value >> (127 - bits)) != 0) return false;
  value <<= bits;
  return true;
}

struct Scaled {
  uint64_t truncated;
  uint64_t rounded;
};

// value * 10^scale, if it can be worked out exactly and is below 2^63.
std::optional<Scaled> scale_exactly(Binary value, int scale, Rounding rounding) {
  if (std::abs(scale) >= static_cast<int>(kPowersOfFive.size())) return std::nullopt;
  Wide numerator = Wide{value.significand} * kPowersOfFive[std::max(scale, 0)];
  Wide denominator = kPowersOfFive[std::max(-scale, 0)];
  const int twos = value.exponent + scale;
  if (!shift_left(twos >= 0 ? numerator : denominator, std::abs(twos))) return std::nullopt;

  const Wide quotient = scale >= 0 ? numerator >> std::max(-twos, 0) : numerator / denominator;
  if ((quotient >> 63) != 0) return std::nullopt;
  const auto truncated = static_cast<uint64_t>(quotient);
  const Wide remainder = numerator - truncated * denominator;
  const bool up = rounding == Rounding::Nearest ? 2 * remainder + (truncated & 1) > denominator
                                                : rounding == Rounding::Up && remainder != 0;
  return Scaled{truncated, truncated + (up ? 1 : 0)};
}

const char* without_trailing_zeros(char* first, char* end) {
  while (end != first && end[-1] == '0') --end;
  *end = '\0';
  return first;
}

// The digits of integer / 10^scale.
const char* digits_of(uint64_t integer, int scale, int32_t* point) {
  char* end = integer == 0 ? buffer.data() : std::to_chars(buffer.begin(), buffer.end(), integer).ptr;
  *point = static_cast<int32_t>(end - buffer.data()) - scale;
  return without_trailing_zeros(buffer.data(), end);
}

const char* digits_by_printf(double value, DigitMode mode, int count, Rounding rounding, int32_t* point) {
  {
    const RoundingScope scope(rounding);
    if (mode == DigitMode::Significant) {
      std::snprintf(buffer.data(), buffer.size(), "%.*e", count - 1, value);
    } else {
      std::snprintf(buffer.data(), buffer.size(), "%.*f", count, value);
    }
  }
  // Squeeze out leading zeros and the radix, whatever the locale makes it.
  char* end = buffer.data();
  const char* next = end;
  for (; *next != '\0' && *next != 'e'; ++next) {
    if (*next >= (end == buffer.data() ? '1' : '0') && *next <= '9') *end++ = *next;
  }
  *point = static_cast<int32_t>(*next == 'e' ? std::strtol(next + 1, nullptr, 10) + 1 : end - buffer.data() - count);
  return without_trailing_zeros(buffer.data(), end);
}

const char* significant_digits(double value, int count, Rounding rounding, int32_t* point) {
  if (count < static_cast<int>(kPowersOfTen.size())) {
    const Binary binary = decompose(value);
    int scale = count - 1 - estimate_decimal_exponent(binary);
    std::optional<Scaled> scaled = scale_exactly(binary, scale, rounding);
    if (scaled && scaled->truncated >= kPowersOfTen[count]) scaled = scale_exactly(binary, --scale, rounding);
    if (scaled) return digits_of(scaled->rounded, scale, point);
  }
  return digits_by_printf(value, DigitMode::Significant, count, rounding, point);
}

const char* digits_after_point(double value, int count, Rounding rounding, int32_t* point) {
  if (const auto scaled = scale_exactly(decompose(value), count, rounding)) {
    return digits_of(scaled->rounded, count, point);
  }
  return digits_by_printf(value, DigitMode::AfterPoint, count, rounding, point);
}

template <typename Real>
const char* to_digits(Real magnitude, DigitMode mode, int count, Rounding rounding, int32_t* point) {
  if (magnitude == 0) {
    *point = 1;
    return "0";
  }
  if (mode == DigitMode::Shortest) {
    const auto decimal = jkj::dragonbox::to_decimal(magnitude, jkj::dragonbox::policy::sign::ignore);
    return digits_of(decimal.significand, -decimal.exponent, point);
  }
  if (mode == DigitMode::Significant) {
    return significant_digits(magnitude, std::clamp(count, 1, kMaxDigits), rounding, point);
  }
  return digits_after_point(magnitude, std::clamp(count, 0, kMaxDigits), rounding, point);
}

}  // namespace

const char* Real64_gdtoa(double value, DigitMode mode, int32_t count, Rounding rounding, int32_t* point) {
  return to_digits(std::fabs(value), mode, count, rounding, point);
}

const char* Real32_gdtoa(float value, DigitMode mode, int32_t count, Rounding rounding, int32_t* point) {
  return to_digits(std::fabs(value), mode, count, rounding, point);
}

}  // namespace kiloton::runtime
