#pragma once

#include <cstdint>

#include "codegen-c/frame_plan.h"
#include "codegen-c/unit.h"

namespace kiloton::codegen_c {

/// Defines the C function for one piece of an ML function in `unit`, along with its sites.
void write_piece(Unit& unit, ssa::FunctionId id, const FramePlan& plan, std::uint32_t piece);

}  // namespace kiloton::codegen_c
