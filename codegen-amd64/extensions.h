#pragma once

#include "ssa/module.h"

namespace kiloton::amd64 {

/// Replaces calls of the C library's rounding and fused multiply-add by the instructions of x86-64-v3.
void inline_real_functions(ssa::Module& module);

}  // namespace kiloton::amd64
