#pragma once

#include <stdexcept>

#include "ssa/module.h"

namespace kiloton::ssa {

/// Names the function, block and instruction, and what is wrong with it.
class VerifyError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Checks types, arities, edges, landings and dominance in the reachable blocks. It reads no other function's body, so
/// passes may be changing those meanwhile.
void verify(const Module& module, const Function& function);

/// Checks that each call fits its callee's parameters, and each landing what the callee returns or raises.
void verify_calls(const Module& module);

/// Both of the above, for every function.
void verify(const Module& module);

}  // namespace kiloton::ssa
