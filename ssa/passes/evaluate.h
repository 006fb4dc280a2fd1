#pragma once

#include <cstdint>
#include <optional>

#include "ssa/function.h"

namespace kiloton::ssa {

/// The bits that `op` gives on constants, the first of which is of type `from`. Empty if they are not certain.
std::optional<std::uint64_t> evaluate(Op op, Type from, Type to, std::int64_t left, std::int64_t right);

}  // namespace kiloton::ssa
