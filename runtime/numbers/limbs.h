// Between IntInf values and the sign and magnitude on which GMP's mpn functions work.
#pragma once

#include <gmp.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "abi/program.h"
#include "runtime/numbers/int_inf.h"
#include "runtime/profile.h"
#include "runtime/sequence.h"

namespace kiloton::runtime {

using Limb = mp_limb_t;
using DoubleLimb = __uint128_t;
constexpr unsigned kLimbBits = GMP_NUMB_BITS;
static_assert(kLimbBits == 64 && sizeof(Limb) == sizeof(IntInf));

// A view of an argument. Zero has one limb, as it does when compiled code works out the bytes for a result.
class Operand {
 public:
  explicit Operand(IntInf value) {
    if ((value & 1) != 0) {
      const int64_t small = static_cast<int64_t>(value) >> 1;
      negative_ = small < 0;
      small_magnitude_ = negative_ ? -small : small;
    } else {
      const auto* words = reinterpret_cast<const Limb*>(value);  // NOLINT(performance-no-int-to-ptr): a tagged word
      negative_ = words[0] != 0;
      limbs_ = words + 1;
      size_ = static_cast<mp_size_t>(sequence_length(words)) - 1;
    }
  }
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ~Operand() = default;

  [[nodiscard]] const Limb* limbs() const { return limbs_; }
  [[nodiscard]] mp_size_t size() const { return size_; }
  [[nodiscard]] bool negative() const { return negative_; }
  [[nodiscard]] bool is_zero() const { return limbs_[size_ - 1] == 0; }
  Limb operator[](mp_size_t index) const { return limbs_[index]; }

  // The whole magnitude, if there are at most two limbs.
  [[nodiscard]] DoubleLimb low_pair() const { return (DoubleLimb{size_ > 1 ? limbs_[1] : 0} << kLimbBits) | limbs_[0]; }

 private:
  Limb small_magnitude_ = 0;
  const Limb* limbs_ = &small_magnitude_;
  mp_size_t size_ = 1;
  bool negative_ = false;
};

// Copies `size` limbs, adding `step`, which is -1, 0 or 1. Returns whether it carried or borrowed out of the top.
// GMP's mpn_add and its kin go on a limb at a time after the carry has died.
inline bool copy_with_step(Limb* to, const Limb* from, mp_size_t size, int step) {
  const Limb passes_it_on = step > 0 ? ~Limb{0} : 0;
  bool carries = step != 0;
  for (; carries && size != 0; --size) {
    carries = *from == passes_it_on;
    *to++ = *from++ + step;
  }
  if (size != 0 && to != from) std::memcpy(to, from, size * sizeof(Limb));
  return carries;
}

inline char* next_sequence() { return kt_state.frontier + KT_SEQUENCE_PREFIX; }

// Makes a vector of the elements that have been written at next_sequence().
template <typename Element>
char* finish_sequence(uint64_t type, size_t length) {
  char* elements = next_sequence();
  const auto word_at = [&](int offset) -> uint64_t& { return *reinterpret_cast<uint64_t*>(elements + offset); };
  word_at(KT_COUNTER_OFFSET) = 0;
  word_at(KT_LENGTH_OFFSET) = length;
  word_at(KT_HEADER_OFFSET) = 2 * type + 1;
  const size_t padded = (length * sizeof(Element) + KT_OBJECT_ALIGNMENT - 1) & ~size_t{KT_OBJECT_ALIGNMENT - 1};
  kt_state.frontier = elements + padded;
  if (kt_program.profile_kind == KT_PROFILE_ALLOC) [[unlikely]] {
    profile_int_inf_result(KT_SEQUENCE_PREFIX + padded);
  }
  return elements;
}

inline Limb* result_limbs() { return reinterpret_cast<Limb*>(next_sequence()) + 1; }

// Makes a value of the `size` limbs, at least one, that have been written at result_limbs(). They may have leading
// zeros.
inline IntInf finish(bool negative, mp_size_t size) {
  Limb* limbs = result_limbs();
  while (size > 1 && limbs[size - 1] == 0) --size;
  constexpr Limb kLargestSmall = (Limb{1} << (kLimbBits - 2)) - 1;
  if (size == 1 && limbs[0] <= kLargestSmall + (negative ? 1 : 0)) return 2 * (negative ? -limbs[0] : limbs[0]) + 1;
  limbs[-1] = negative ? 1 : 0;
  return reinterpret_cast<IntInf>(finish_sequence<Limb>(KT_TYPE_WORD64_VECTOR, size + 1));
}

// Needs room for two limbs.
inline IntInf finish_pair(bool negative, DoubleLimb magnitude) {
  result_limbs()[0] = static_cast<Limb>(magnitude);
  result_limbs()[1] = static_cast<Limb>(magnitude >> kLimbBits);
  return finish(negative, 2);
}

inline IntInf finish_limb(bool negative, Limb magnitude) {
  result_limbs()[0] = magnitude;
  return finish(negative, 1);
}

inline IntInf finish_copy(bool negative, const Limb* limbs, mp_size_t size) {
  std::memcpy(result_limbs(), limbs, size * sizeof(Limb));
  return finish(negative, size);
}

}  // namespace kiloton::runtime
