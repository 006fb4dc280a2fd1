// The conversions are checked against exact rational arithmetic.
#include "runtime/numbers/real.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace kiloton::runtime {
namespace {

using Digits = std::pair<std::string, int>;  // and the position of the point
using Limits = std::numeric_limits<double>;

constexpr std::array kRoundings = {Rounding::TowardZero, Rounding::Nearest, Rounding::Up, Rounding::Down};

Digits digits(double value, DigitMode mode, int count, Rounding rounding = Rounding::Nearest) {
  int32_t point = 0;
  const char* text = Real64_gdtoa(value, mode, count, rounding, &point);
  return {text, point};
}

mpq_class power_of_ten(int exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, std::abs(exponent));
  return exponent >= 0 ? mpq_class(power) : 1 / mpq_class(power);
}

Digits exact_digits(double value, int after_point, Rounding rounding) {
  const mpq_class scaled = mpq_class(value) * power_of_ten(after_point);
  mpz_class whole(scaled);
  const mpq_class rest = scaled - whole;
  const bool nearer_above = 2 * rest > 1 || (2 * rest == 1 && whole % 2 == 1);
  if (rounding == Rounding::Nearest ? nearer_above : rounding == Rounding::Up && rest > 0) ++whole;
  std::string text = whole == 0 ? "" : whole.get_str();
  const int point = static_cast<int>(text.size()) - after_point;
  text.erase(text.find_last_not_of('0') + 1);
  return {text, point};
}

std::vector<double> samples() {
  std::vector<double> values = {Limits::min(), Limits::denorm_min(), Limits::max(), 0x1p63, 0x1p64, 0x1p127};
  for (int exponent = -30; exponent <= 45; ++exponent) {
    const double power = std::pow(10, exponent);
    values.insert(values.end(), {power, std::nextafter(power, 0), std::nextafter(power, Limits::max())});
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 150; ++i) {
    values.push_back(std::bit_cast<double>(1 + random() % std::bit_cast<uint64_t>(Limits::max())));
    values.push_back(std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 240) - 160));
    values.push_back(static_cast<double>(1 + random() % 4000) / 16);  // exact ties
  }
  return values;
}

TEST(RealToDigits, RoundsExactlyInEveryDirection) {
  for (const double value : samples()) {
    const int whole_digits = exact_digits(value, 330, Rounding::TowardZero).second;
    for (const Rounding rounding : kRoundings) {
      for (const int count : {1, 2, 3, 6, 12, 17, 18, 19, 27, 28, 1200}) {
        ASSERT_EQ(digits(value, DigitMode::Significant, count, rounding),
                  exact_digits(value, count - whole_digits, rounding))
            << value << " to " << count << " digits";
        const Digits fixed = digits(value, DigitMode::AfterPoint, count - 1, rounding);
        ASSERT_EQ(fixed, exact_digits(value, count - 1, rounding)) << value << " to " << count - 1 << " places";
      }
    }
  }
}

TEST(RealToDigits, ShortestMatchesTheStandardLibrary) {
  for (const double value : samples()) {
    std::array<char, 32> text = {};
    std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific);
    std::string mantissa = text.data();
    const int exponent = std::stoi(mantissa.substr(mantissa.find('e') + 1));
    mantissa.erase(mantissa.find('e'));
    std::erase(mantissa, '.');
    EXPECT_EQ(digits(value, DigitMode::Shortest, 0), Digits(mantissa, exponent + 1));
  }
}

TEST(RealToDigits, FollowsTheBasisConventions) {
  EXPECT_EQ(digits(-0.0, DigitMode::Significant, 5), Digits("0", 1));
  EXPECT_EQ(digits(-100, DigitMode::AfterPoint, 2), Digits("1", 3));
  EXPECT_EQ(digits(0.001, DigitMode::AfterPoint, 1), Digits("", -1));
  int32_t point = 1;
  EXPECT_STREQ(Real32_gdtoa(0.1F, DigitMode::Shortest, 0, Rounding::Nearest, &point), "1");
  EXPECT_STREQ(Real32_gdtoa(0.1F, DigitMode::Significant, 12, Rounding::Nearest, &point), "10000000149");
  EXPECT_EQ(point, 0);
}

template <typename Real>
void expect_correct_parse(Real (*parse)(const char*, Rounding), int largest_exponent) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string fraction = std::to_string(1 + (random() >> (1 + random() % 63)));
    const int exponent = static_cast<int>(random() % (2 * largest_exponent + 20)) - largest_exponent - 20;
    const std::string text = "0." + fraction + "E" + std::to_string(exponent);
    const mpq_class exact = mpz_class(fraction) * power_of_ten(exponent - static_cast<int>(fraction.size()));
    SCOPED_TRACE(text);

    const Real below = parse(text.c_str(), Rounding::Down);
    const Real above = parse(text.c_str(), Rounding::Up);
    ASSERT_TRUE(below <= exact && exact <= above);
    ASSERT_EQ(above, below == exact ? below : std::nextafter(below, std::numeric_limits<Real>::max()));
    ASSERT_EQ(parse(("-" + text).c_str(), Rounding::TowardZero), -below);
    ASSERT_EQ(parse(("-" + text).c_str(), Rounding::Down), -above);
    const Real nearest = parse(text.c_str(), Rounding::Nearest);
    ASSERT_TRUE(abs(exact - nearest) <= exact - below && abs(exact - nearest) <= above - exact);
  }
}

TEST(RealFromText, RoundsExactlyInEveryDirection) {
  expect_correct_parse(Real64_strtor, 308);
  expect_correct_parse(Real32_strtor, 38);
}

TEST(RealFromText, OverflowsByTheRoundingMode) {
  EXPECT_EQ(Real64_strtor("0.1E400", Rounding::Nearest), Limits::infinity());
  EXPECT_EQ(Real64_strtor("0.1E400", Rounding::Down), Limits::max());
  EXPECT_EQ(Real64_strtor("0.E5", Rounding::Nearest), 0);
}

TEST(Rounding, SeesTheModeThatCCodeSets) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    EXPECT_EQ(IEEEReal_getRoundingMode(), mode);
  }
}

TEST(Rounding, ConversionsNeitherUseNorChangeTheCurrentMode) {
  const RoundingScope scope(Rounding::Up);
  EXPECT_EQ(Real64_strtor("0.3E0", Rounding::Nearest), 0.3);
  EXPECT_EQ(digits(1.1e-300, DigitMode::Significant, 1), Digits("1", -299));
  EXPECT_EQ(IEEEReal_getRoundingMode(), FE_UPWARD);
}

}  // namespace
}  // namespace kiloton::runtime
