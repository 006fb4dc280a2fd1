#pragma once

#include "ssa/kernel.h"

namespace kiloton::amd64 {

/// The ssa::Vectorizer for SSE2, which every amd64 processor has.
std::optional<ssa::InlineAsm> vectorize(const ssa::Kernel& kernel);

}  // namespace kiloton::amd64
