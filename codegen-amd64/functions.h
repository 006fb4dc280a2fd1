#pragma once

#include "codegen-amd64/unit.h"

namespace kiloton::amd64 {

/// Takes a lowered function through selection, allocation and layout, which use it up, and appends its text to the
/// unit.
void write_function(Unit& unit, ssa::FunctionId id, ssa::Function& function);

/// The registers that a call may change: all, unless the function is a small one that neither calls nor collects.
native::RegSet find_clobbers(const Program& program, const ssa::Function& function);

}  // namespace kiloton::amd64
