// Operands of one or two limbs are done here in 128-bit words, since a call into GMP costs more than the work.
#include <algorithm>

#include "runtime/numbers/int_inf.h"
#include "runtime/numbers/limbs.h"
#include "runtime/scratch.h"

namespace kiloton::runtime {
namespace {

constexpr IntInf kZero = 1;
constexpr IntInf kOne = 3;

int compare_magnitudes(const Operand& left, const Operand& right) {
  if (left.size() != right.size()) return left.size() < right.size() ? -1 : 1;
  return mpn_cmp(left.limbs(), right.limbs(), left.size());
}

[[gnu::always_inline]] inline IntInf add_magnitudes(bool negative, const Operand& left, const Operand& right) {
  const Operand& longer = left.size() >= right.size() ? left : right;
  const Operand& shorter = left.size() >= right.size() ? right : left;
  Limb* sum = result_limbs();
  if (longer.size() <= 2) {
    DoubleLimb pair = 0;
    if (!__builtin_add_overflow(left.low_pair(), right.low_pair(), &pair)) return finish_pair(negative, pair);
  }
  const mp_size_t common = shorter.size();
  const auto carry = static_cast<int>(mpn_add_n(sum, longer.limbs(), shorter.limbs(), common));
  sum[longer.size()] = copy_with_step(sum + common, longer.limbs() + common, longer.size() - common, carry) ? 1 : 0;
  return finish(negative, longer.size() + 1);
}

[[gnu::always_inline]] inline IntInf subtract_magnitudes(bool negative, const Operand& left, const Operand& right) {
  const bool swapped = compare_magnitudes(left, right) < 0;
  const Operand& larger = swapped ? right : left;
  const Operand& smaller = swapped ? left : right;
  if (larger.size() <= 2) return finish_pair(negative != swapped, larger.low_pair() - smaller.low_pair());
  const mp_size_t common = smaller.size();
  const auto borrow = static_cast<int>(mpn_sub_n(result_limbs(), larger.limbs(), smaller.limbs(), common));
  copy_with_step(result_limbs() + common, larger.limbs() + common, larger.size() - common, -borrow);
  return finish(negative != swapped, larger.size());
}

IntInf add(IntInf left_value, IntInf right_value, bool negate_right) {
  if (right_value == kZero) return left_value;
  if (left_value == kZero && !negate_right) return right_value;
  const Operand left(left_value);
  const Operand right(right_value);
  if (left.negative() == (right.negative() != negate_right)) return add_magnitudes(left.negative(), left, right);
  return subtract_magnitudes(left.negative(), left, right);
}

// For the operations that only GMP's mpz layer offers in their fastest form. The result must not be zero.
IntInf on_magnitudes(void (*operation)(mpz_ptr, mpz_srcptr, mpz_srcptr), bool negative, const Operand& left,
                     const Operand& right) {
  mpz_t left_view;
  mpz_t right_view;
  mpz_t result;
  mpz_init(result);
  operation(result, mpz_roinit_n(left_view, left.limbs(), left.size()),
            mpz_roinit_n(right_view, right.limbs(), right.size()));
  const IntInf value = finish_copy(negative, mpz_limbs_read(result), static_cast<mp_size_t>(mpz_size(result)));
  mpz_clear(result);
  return value;
}

}  // namespace

IntInf IntInf_add(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) { return add(left, right, false); }

IntInf IntInf_sub(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) { return add(left, right, true); }

IntInf IntInf_neg(KtState* /*state*/, IntInf value, size_t /*bytes*/) {
  const Operand operand(value);
  return finish_copy(!operand.negative(), operand.limbs(), operand.size());
}

IntInf IntInf_mul(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  if (left == kZero || right == kOne) return left;
  if (right == kZero || left == kOne) return right;
  const Operand first(left);
  const Operand second(right);
  const Operand& longer = first.size() >= second.size() ? first : second;
  const Operand& shorter = first.size() >= second.size() ? second : first;
  const bool negative = first.negative() != second.negative();
  if (longer.size() == 1) return finish_pair(negative, DoubleLimb{first[0]} * second[0]);

  Limb* product = result_limbs();
  if (shorter.size() == 1) {
    product[longer.size()] = mpn_mul_1(product, longer.limbs(), longer.size(), shorter[0]);
  } else if (left == right) {
    mpn_sqr(product, longer.limbs(), longer.size());
  } else {
    mpn_mul(product, longer.limbs(), longer.size(), shorter.limbs(), shorter.size());
  }
  return finish(negative, longer.size() + shorter.size());
}

IntInf IntInf_quot(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  const Operand dividend(left);
  const Operand divisor(right);
  const bool negative = dividend.negative() != divisor.negative();
  if (compare_magnitudes(dividend, divisor) < 0) return kZero;
  if (dividend.size() <= 2) return finish_pair(negative, dividend.low_pair() / divisor.low_pair());
  // mpn_tdiv_qr would also work out the remainder, which is most of the cost when the quotient is short.
  if (divisor.size() > 1) return on_magnitudes(mpz_tdiv_q, negative, dividend, divisor);
  mpn_divrem_1(result_limbs(), 0, dividend.limbs(), dividend.size(), divisor[0]);
  return finish(negative, dividend.size());
}

IntInf IntInf_rem(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  const Operand dividend(left);
  const Operand divisor(right);
  const bool negative = dividend.negative();
  if (dividend.size() < divisor.size()) return left;
  if (dividend.size() <= 2) return finish_pair(negative, dividend.low_pair() % divisor.low_pair());
  if (divisor.size() == 1) return finish_limb(negative, mpn_mod_1(dividend.limbs(), dividend.size(), divisor[0]));
  Scratch<Limb> quotient(dividend.size() - divisor.size() + 1);
  mpn_tdiv_qr(quotient.data(), result_limbs(), 0, dividend.limbs(), dividend.size(), divisor.limbs(), divisor.size());
  return finish(negative, divisor.size());
}

IntInf IntInf_gcd(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  const Operand first(left);
  const Operand second(right);
  const bool swapped = compare_magnitudes(first, second) < 0;
  const Operand& larger = swapped ? second : first;
  const Operand& smaller = swapped ? first : second;
  if (smaller.is_zero()) return finish_copy(false, larger.limbs(), larger.size());
  if (smaller.size() == 1) return finish_limb(false, mpn_gcd_1(larger.limbs(), larger.size(), smaller[0]));
  return on_magnitudes(mpz_gcd, false, larger, smaller);
}

int32_t IntInf_compare(KtState* /*state*/, IntInf left, IntInf right) {
  const Operand first(left);
  const Operand second(right);
  if (first.negative() != second.negative()) return first.negative() ? -1 : 1;
  const int order = std::clamp(compare_magnitudes(first, second), -1, 1);
  return first.negative() ? -order : order;
}

char* IntInf_toString(KtState* /*state*/, IntInf value, int32_t base, size_t /*bytes*/) {
  const Operand operand(value);
  char* const text = next_sequence();
  char* next = text;
  if (operand.negative()) *next++ = '~';

  // GMP consumes its input, and gives the values of the digits, perhaps with leading zeros.
  Scratch<Limb> limbs(operand.size() + 1);
  std::copy_n(operand.limbs(), operand.size(), limbs.data());
  auto* digit = reinterpret_cast<unsigned char*>(next);
  *digit = 0;
  const unsigned char* end = digit + (operand.is_zero() ? 1 : mpn_get_str(digit, base, limbs.data(), operand.size()));
  while (*digit == 0 && digit + 1 != end) ++digit;
  while (digit != end) *next++ = "0123456789ABCDEF"[*digit++];
  return finish_sequence<char>(KT_TYPE_WORD8_VECTOR, next - text);
}

}  // namespace kiloton::runtime
