#pragma once

// Profile feedback. Both halves work on the module as it is lifted and tidied, so they number its branches alike.

#include <string_view>

#include "ssa/module.h"

namespace kiloton::ssa {

/// Makes the program count its calls and branches, and append the counts to `path` when it exits.
void add_counters(Module& module, std::string_view path);

/// Sums this program's records, and marks edges and functions with them. Throws std::invalid_argument if there are
/// none.
void apply_counts(Module& module, std::string_view records);

}  // namespace kiloton::ssa
