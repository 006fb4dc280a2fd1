// IntInf values as compiled code holds them, and the functions that it calls when its own small cases do not apply.
//
// A small integer v is the word 2v + 1. Any other is a vector of words: a sign, then limbs from the lowest, with no
// leading zero. A value that can be small is small.
//
// The caller has checked that `bytes`, rounded up to a word, are free at the frontier. Results are built right there,
// and the frontier moves past what they use. A result may be one of the arguments. Nothing here collects.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/state.h"

namespace kiloton::runtime {

using IntInf = uintptr_t;

extern "C" {

IntInf IntInf_add(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_sub(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_mul(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_quot(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_rem(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_gcd(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_neg(KtState* state, IntInf value, size_t bytes);
int32_t IntInf_compare(KtState* state, IntInf left, IntInf right);
char* IntInf_toString(KtState* state, IntInf value, int32_t base, size_t bytes);

// These act on two's complement.
IntInf IntInf_andb(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_orb(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_xorb(KtState* state, IntInf left, IntInf right, size_t bytes);
IntInf IntInf_notb(KtState* state, IntInf value, size_t bytes);
IntInf IntInf_lshift(KtState* state, IntInf value, uint32_t shift, size_t bytes);
IntInf IntInf_arshift(KtState* state, IntInf value, uint32_t shift, size_t bytes);

}  // extern "C"
}  // namespace kiloton::runtime
