#pragma once

#include <cstddef>
#include <functional>

namespace kiloton::ssa {

/// Calls `work` once for each index below `count`, on up to `jobs` threads. If calls throw, it rethrows the exception
/// of the lowest index, so that the outcome does not depend on timing.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);

}  // namespace kiloton::ssa
