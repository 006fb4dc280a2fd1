#pragma once

// Where control passes from one thread to another, a return does not go back to the last call. Such calls and returns
// are made of jumps, which the processor predicts by their history, and which keep its return predictor in step.
// Both ways leave the same stack, so only speed depends on their being matched. A return changes rdx.

#include <string>
#include <string_view>
#include <vector>

#include "ssa/module.h"

namespace kiloton::amd64 {

inline constexpr std::string_view kReturnByJump =
    "\t.cfi_remember_state\n\tpopq %rdx\n\t.cfi_adjust_cfa_offset -8\n\t.cfi_register %rip, %rdx\n\tjmp *%rdx\n"
    "\t.cfi_restore_state\n";

/// `scratch` names a register that holds no argument.
void write_call_by_jump(std::string& text, std::string_view label, std::string_view scratch);

/// The functions that switch threads of their own accord, and their callers.
std::vector<bool> find_switchers(const ssa::Module& module);

}  // namespace kiloton::amd64
