// Bit operations are defined on two's complement, but values are stored as sign and magnitude. Negative operands and
// results are converted a limb at a time as they pass, so nothing needs a buffer.
#include <algorithm>
#include <functional>

#include "runtime/numbers/int_inf.h"
#include "runtime/numbers/limbs.h"

namespace kiloton::runtime {
namespace {

// Negates a stream of limbs, lowest first, or lets it pass.
class Negator {
 public:
  explicit Negator(bool active) : mask_(active ? ~Limb{0} : 0), carry_(active ? 1 : 0) {}

  Limb operator()(Limb limb) {
    const Limb result = (limb ^ mask_) + carry_;
    if (result != 0) carry_ = 0;
    return result;
  }

  // True if it is active and has seen only zeros.
  [[nodiscard]] bool carries() const { return carry_ != 0; }

 private:
  Limb mask_;
  Limb carry_;
};

template <typename Operation>
IntInf combine(IntInf left, IntInf right, Operation operation) {
  const Operand first(left);
  const Operand second(right);
  const Operand& longer = first.size() >= second.size() ? first : second;
  const Operand& shorter = first.size() >= second.size() ? second : first;
  const bool negative = operation(Limb{first.negative()}, Limb{second.negative()}) != 0;
  Negator from_longer(longer.negative());
  Negator from_shorter(shorter.negative());
  Negator to_result(negative);
  Limb* result = result_limbs();

  mp_size_t size = 0;
  if (first.negative() || second.negative()) {
    for (; size < shorter.size(); ++size) {
      result[size] = to_result(operation(from_longer(longer[size]), from_shorter(shorter[size])));
    }
  } else {
    size = shorter.size();
    std::transform(shorter.limbs(), shorter.limbs() + size, longer.limbs(), result, operation);
  }

  // Above its own limbs the shorter operand is all sign bits. Either those decide the rest, as a mask's zeros do, or
  // they pass on the longer operand's magnitude, changed only as far as a carry runs.
  const Limb sign_bits = from_shorter(0);
  if (operation(Limb{0}, sign_bits) != operation(~Limb{0}, sign_bits)) {
    for (; size < longer.size() && from_longer.carries() != to_result.carries(); ++size) {
      result[size] = to_result(operation(from_longer(longer[size]), sign_bits));
    }
    if (size < longer.size()) {
      std::copy(longer.limbs() + size, longer.limbs() + longer.size(), result + size);
      return finish(negative, longer.size());
    }
  }
  if (to_result.carries()) result[size++] = 1;
  return finish(negative, size);
}

// The result is one more than the magnitude given, and takes another limb only if it must.
IntInf finish_incremented(bool negative, const Limb* limbs, mp_size_t size) {
  Limb* result = result_limbs();
  if (copy_with_step(result, limbs, size, 1)) result[size++] = 1;
  return finish(negative, size);
}

}  // namespace

IntInf IntInf_andb(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  return combine(left, right, std::bit_and<>());
}

IntInf IntInf_orb(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  return combine(left, right, std::bit_or<>());
}

IntInf IntInf_xorb(KtState* /*state*/, IntInf left, IntInf right, size_t /*bytes*/) {
  return combine(left, right, std::bit_xor<>());
}

IntInf IntInf_notb(KtState* /*state*/, IntInf value, size_t /*bytes*/) {
  const Operand operand(value);
  if (!operand.negative()) return finish_incremented(true, operand.limbs(), operand.size());
  copy_with_step(result_limbs(), operand.limbs(), operand.size(), -1);
  return finish(false, operand.size());
}

IntInf IntInf_lshift(KtState* /*state*/, IntInf value, uint32_t shift, size_t /*bytes*/) {
  const Operand operand(value);
  if (operand.is_zero()) return value;
  if (operand.size() == 1 && shift < kLimbBits) return finish_pair(operand.negative(), DoubleLimb{operand[0]} << shift);
  const mp_size_t whole_limbs = shift / kLimbBits;
  const unsigned bits = shift % kLimbBits;
  Limb* shifted = std::fill_n(result_limbs(), whole_limbs, 0);
  if (bits == 0) {
    *std::copy_n(operand.limbs(), operand.size(), shifted) = 0;
  } else {
    shifted[operand.size()] = mpn_lshift(shifted, operand.limbs(), operand.size(), bits);
  }
  return finish(operand.negative(), whole_limbs + operand.size() + 1);
}

IntInf IntInf_arshift(KtState* /*state*/, IntInf value, uint32_t shift, size_t /*bytes*/) {
  const Operand operand(value);
  const mp_size_t whole_limbs = shift / kLimbBits;
  const unsigned bits = shift % kLimbBits;
  const mp_size_t size = operand.size() - whole_limbs;
  if (size <= 0) return finish_limb(operand.negative(), operand.negative() ? 1 : 0);

  const Limb* kept = operand.limbs() + whole_limbs;
  Limb* result = result_limbs();
  if (size == 1) {
    result[0] = kept[0] >> bits;
  } else if (bits == 0) {
    std::copy_n(kept, size, result);
  } else {
    mpn_rshift(result, kept, size, bits);
  }
  // The shift rounds down, so a negative value that loses any bit grows in magnitude.
  const bool grows = operand.negative() && ((kept[0] & ((Limb{1} << bits) - 1)) != 0 ||
                                            std::any_of(operand.limbs(), kept, [](Limb limb) { return limb != 0; }));
  return grows ? finish_incremented(true, result, size) : finish(operand.negative(), size);
}

}  // namespace kiloton::runtime
