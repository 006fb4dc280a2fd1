// Each operation is compared with GMP's mpz layer, given only the bytes that the Basis would have reserved for it.
#include "runtime/numbers/int_inf.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "abi/objects.h"
#include "runtime/sequence.h"

namespace kiloton::runtime {
namespace {

constexpr uint64_t kUntouched = 0xA5A5A5A5A5A5A5A5;
constexpr size_t kPrefixWords = KT_SEQUENCE_PREFIX / 8;

bool fits_small(const mpz_class& value) { return value >= -(mpz_class(1) << 62) && value < mpz_class(1) << 62; }

long limb_count(const mpz_class& value) { return std::max<long>(1, static_cast<long>(mpz_size(value.get_mpz_t()))); }

// Values at every edge of the representation, then random ones whose limbs are mostly zeros or ones.
std::vector<mpz_class> make_samples() {
  std::vector<mpz_class> magnitudes;
  for (const int bits : {0, 1, 62, 63, 64, 127, 128, 192}) {
    for (const int offset : {-1, 0, 1}) magnitudes.emplace_back((mpz_class(1) << bits) + offset);
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 60; ++i) {
    mpz_class value;
    for (uint64_t limbs = i < 58 ? 1 + random() % 5 : 300 * (60 - i); limbs > 0; --limbs) {
      const uint64_t kind = random() % 4;
      value = (value << 64) + (kind < 2 ? -kind : random());
    }
    magnitudes.push_back(value);
  }
  std::vector<mpz_class> samples = magnitudes;
  for (const mpz_class& magnitude : magnitudes) samples.emplace_back(-magnitude);
  return samples;
}

class IntInfTest : public testing::Test {
 protected:
  static std::vector<uint64_t> object_of(const mpz_class& value) {
    const size_t limbs = mpz_size(value.get_mpz_t());
    std::vector<uint64_t> words = {0, limbs + 1, 2 * KT_TYPE_WORD64_VECTOR + 1, value < 0 ? 1U : 0U};
    words.insert(words.end(), mpz_limbs_read(value.get_mpz_t()), mpz_limbs_read(value.get_mpz_t()) + limbs);
    return words;
  }

  IntInf encode(const mpz_class& value) {
    if (fits_small(value)) return 2 * static_cast<IntInf>(value.get_si()) + 1;
    return reinterpret_cast<IntInf>(arguments_.emplace_back(object_of(value)).data() + kPrefixWords);
  }

  size_t reserve_bytes(size_t bytes) {
    heap_.assign((bytes + 7) / 8 + 1, kUntouched);
    kt_state.frontier = reinterpret_cast<char*>(heap_.data());
    return bytes;
  }

  size_t reserve(long limbs) { return reserve_bytes(8 * limbs + 39); }

  [[nodiscard]] std::vector<uint64_t> allocated() const {
    return {heap_.data(), reinterpret_cast<const uint64_t*>(kt_state.frontier)};
  }

  testing::AssertionResult is(IntInf result, const mpz_class& expected) {
    if (heap_.back() != kUntouched) return testing::AssertionFailure() << "wrote past the reserved bytes";
    for (const std::vector<uint64_t>& argument : arguments_) {
      if (result != reinterpret_cast<IntInf>(argument.data() + kPrefixWords)) continue;
      return testing::AssertionResult(argument == object_of(expected) && allocated().empty()) << "gave an argument";
    }
    const bool right = fits_small(expected) ? result == encode(expected) && allocated().empty()
                                            : result == reinterpret_cast<IntInf>(heap_.data() + kPrefixWords) &&
                                                  allocated() == object_of(expected);
    return testing::AssertionResult(right) << "expected " << expected.get_str(16);
  }

  template <typename Check>
  void for_each_pair(Check check) {
    for (const mpz_class& a : samples_) {
      for (const mpz_class& b : samples_) {
        arguments_.clear();
        check(a, b, encode(a), encode(b));
        ASSERT_FALSE(HasFailure()) << a.get_str(16) << ", " << b.get_str(16);
      }
    }
  }

  [[nodiscard]] const std::vector<mpz_class>& samples() const { return samples_; }
  [[nodiscard]] bool stayed_in_reserve() const { return heap_.back() == kUntouched; }

 private:
  std::vector<mpz_class> samples_ = make_samples();
  std::deque<std::vector<uint64_t>> arguments_;
  std::vector<uint64_t> heap_;
};

TEST_F(IntInfTest, AddsSubtractsMultipliesAndCompares) {
  for_each_pair([&](const mpz_class& a, const mpz_class& b, IntInf x, IntInf y) {
    const long longer = std::max(limb_count(a), limb_count(b));
    EXPECT_TRUE(is(IntInf_add(&kt_state, x, y, reserve(longer + 1)), a + b));
    EXPECT_TRUE(is(IntInf_sub(&kt_state, x, y, reserve(longer + 1)), a - b));
    EXPECT_TRUE(is(IntInf_mul(&kt_state, x, y, reserve(limb_count(a) + limb_count(b))), a * b));
    EXPECT_EQ(IntInf_compare(&kt_state, x, y), std::clamp(cmp(a, b), -1, 1));
  });
}

TEST_F(IntInfTest, Divides) {
  for_each_pair([&](const mpz_class& a, const mpz_class& b, IntInf x, IntInf y) {
    EXPECT_TRUE(is(IntInf_gcd(&kt_state, x, y, reserve(std::max(limb_count(a), limb_count(b)))), gcd(a, b)));
    if (b == 0 || limb_count(a) < limb_count(b)) return;  // the Basis answers these itself
    EXPECT_TRUE(is(IntInf_quot(&kt_state, x, y, reserve(limb_count(a) - limb_count(b) + 2)), a / b));
    EXPECT_TRUE(is(IntInf_rem(&kt_state, x, y, reserve(limb_count(b) + 1)), a % b));
  });
}

TEST_F(IntInfTest, CombinesBitsInTwosComplement) {
  for_each_pair([&](const mpz_class& a, const mpz_class& b, IntInf x, IntInf y) {
    const long longer = std::max(limb_count(a), limb_count(b));
    EXPECT_TRUE(is(IntInf_andb(&kt_state, x, y, reserve(longer)), a & b));
    EXPECT_TRUE(is(IntInf_orb(&kt_state, x, y, reserve(longer)), a | b));
    EXPECT_TRUE(is(IntInf_xorb(&kt_state, x, y, reserve(longer)), a ^ b));
  });
}

TEST_F(IntInfTest, NegatesAndSquares) {
  for (const mpz_class& a : samples()) {
    const IntInf x = encode(a);
    EXPECT_TRUE(is(IntInf_neg(&kt_state, x, reserve(limb_count(a) + 1)), -a));
    EXPECT_TRUE(is(IntInf_notb(&kt_state, x, reserve(limb_count(a))), ~a));
    EXPECT_TRUE(is(IntInf_mul(&kt_state, x, x, reserve(2 * limb_count(a))), a * a));
  }
}

TEST_F(IntInfTest, Shifts) {
  for (const mpz_class& a : samples()) {
    const IntInf x = encode(a);
    for (const uint32_t shift : {1, 2, 62, 63, 64, 65, 127, 128, 129, 192, 1000}) {
      const long limbs = shift / 64;
      EXPECT_TRUE(is(IntInf_lshift(&kt_state, x, shift, reserve(limb_count(a) + limbs + 1)), a << shift));
      EXPECT_TRUE(
          is(IntInf_arshift(&kt_state, x, shift, reserve(std::max(0L, limb_count(a) - limbs) + 1)), a >> shift));
    }
  }
}

TEST_F(IntInfTest, PrintsInEachBase) {
  for (const mpz_class& a : samples()) {
    for (const auto& [base, digits_per_limb] : {std::pair{2, 64}, {8, 22}, {10, 22}, {16, 16}}) {
      const char* text =
          IntInf_toString(&kt_state, encode(a), base, reserve_bytes(32 + digits_per_limb * limb_count(a)));
      const std::string expected = (a < 0 ? "~" : "") + mpz_class(abs(a)).get_str(-base);
      EXPECT_EQ(std::string(text, sequence_length(text)), expected);
      EXPECT_EQ(allocated().size(), kPrefixWords + (expected.size() + 7) / 8);
      EXPECT_TRUE(stayed_in_reserve());
    }
  }
}

}  // namespace
}  // namespace kiloton::runtime
