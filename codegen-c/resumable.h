#pragma once

#include <cstddef>
#include <vector>

#include "ssa/module.h"

namespace kiloton::codegen_c {

/// For each function, whether the C stack may be dropped while it runs. Its callers then keep frames on the ML stack.
/// The others are plain C functions: they fit in one piece, never suspend, and call only a few levels deep.
std::vector<bool> find_resumable(const ssa::Module& module, std::size_t piece_weight);

bool suspends(const ssa::CFunction& callee);

/// Whether the caller's thread never goes straight on after the call.
bool leaves_thread(const ssa::Module& module, const ssa::CFunction& callee);

/// For each function, whether it may come to such a call. It then returns at once, as if it had raised.
std::vector<bool> find_leavers(const ssa::Module& module);

}  // namespace kiloton::codegen_c
