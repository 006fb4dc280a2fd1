#pragma once

#include <string>
#include <vector>

#include "ssa/module.h"

namespace kiloton::amd64 {

struct EmitOptions {
  unsigned jobs = 1;
  bool verify = false;    // check each register allocation
  bool has_v3 = false;    // use the instructions of x86-64-v3
  bool annotate = false;  // add comments for a human reader
};

/// Turns a lowered module into position-independent GNU assembly, in units that assemble apart.
/// The text does not depend on `jobs`.
std::vector<std::string> emit(ssa::Module module, const EmitOptions& options);

}  // namespace kiloton::amd64
