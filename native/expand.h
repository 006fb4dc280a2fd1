#pragma once

#include "ssa/builder.h"
#include "ssa/module.h"

namespace kiloton::native {

/// Rewrites a function into what selection can take. Afterwards:
///   - division, multiplication's overflow, conversions to reals and C's arguments are at least 32 bits wide;
///   - nothing divides by a constant, or counts set bits unless the target can, and offsets fit 32 bits;
///   - a Switch is a jump table, on an I64 that lies between its first case and its last, both small;
///   - only a Jump carries arguments or leads to a block with other predecessors.
void expand(const ssa::Module& module, ssa::Function& function, bool target_counts_bits);

/// `divisor` is not zero, and `dividend` is an I32 or an I64.
ssa::Value divide_by_constant(ssa::Builder& at, bool is_signed, ssa::Value dividend, std::int64_t divisor);

void lower_switch(ssa::Function& function, ssa::BlockId block);

}  // namespace kiloton::native
