#pragma once

#include <string>
#include <vector>

#include "ssa/module.h"

namespace kiloton::amd64 {

struct EmitOptions {
  unsigned jobs = 1;
  bool verify = false;    // check each register allocation
  bool annotate = false;  // add comments for a human reader
};

/// Turns a lowered module into position-independent GNU assembly, in units that assemble apart.
/// The text does not depend on `jobs`.
std::vector<std::string> emit(ssa::Module module, const EmitOptions& options);

}  // namespace kiloton::amd64
