#pragma once

#include "codegen-amd64/unit.h"

namespace kiloton::amd64 {

/// Takes a lowered function through selection, allocation and layout, which use it up, and appends its text to the
/// unit.
void write_function(Unit& unit, ssa::FunctionId id, ssa::Function& function);

}  // namespace kiloton::amd64
