#pragma once

// Where ML code meets C. abi/frames.h and abi/program.h say what each piece must do.

#include "codegen-amd64/instructions.h"

namespace kiloton::amd64 {

/// Writes a C call whose arguments are in place. It ends with the `call` if the callee suspends.
void write_c_call(Unit& unit, InstructionWriter& writer, const ssa::Function& function, const ssa::Inst& call);

/// Writes kt_program.run, the way back from it, and the stack barrier.
void write_entry_points(Unit& unit);

}  // namespace kiloton::amd64
