#pragma once

#include "ssa/function.h"

namespace kiloton::ssa {

/// Replaces the Call or TailCall that ends `site` by a copy of `body`.
void splice(Function& caller, BlockId site, const Function& body);

/// Moves the entry block's contents to a new block that edges may lead to, and returns that.
BlockId open_entry(Function& function);

}  // namespace kiloton::ssa
