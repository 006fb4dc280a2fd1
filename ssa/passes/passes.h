#pragma once

// The optional passes. Each expects tidy functions, and the pipeline tidies them again afterwards.

#include "ssa/module.h"

namespace kiloton::ssa {

void simplify(const Module& module, Function& function);

}  // namespace kiloton::ssa
