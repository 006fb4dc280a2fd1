#pragma once

#include <string>
#include <vector>

#include "ssa/module.h"

namespace kiloton::codegen_c {

struct EmitOptions {
  unsigned jobs = 1;
};

/// Turns a lowered module into self-contained C11, in units that compile apart. The text does not depend on `jobs`.
std::vector<std::string> emit(ssa::Module module, const EmitOptions& options);

/// Flags for gcc or clang. They go before the user's, which may pick another level of optimisation.
std::vector<std::string> compiler_flags();

}  // namespace kiloton::codegen_c
