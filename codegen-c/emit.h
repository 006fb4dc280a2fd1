#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ssa/module.h"

namespace kiloton::codegen_c {

struct EmitOptions {
  unsigned jobs = 1;
  // The most that one C function and one unit may weigh, counted roughly in statements.
  std::size_t piece_weight = 4000;
  std::size_t unit_weight = 10000;
};

/// Turns a lowered module into self-contained C11, in units that compile apart. The text does not depend on `jobs`.
std::vector<std::string> emit(ssa::Module module, const EmitOptions& options);

/// Flags for gcc or clang. They go before the user's, which may pick another level of optimisation.
std::vector<std::string> compiler_flags();

}  // namespace kiloton::codegen_c
