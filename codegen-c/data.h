#pragma once

#include "codegen-c/unit.h"

namespace kiloton::codegen_c {

/// Defines all the module's data in `unit`, which must not yet have used the address of any.
void write_data(Unit& unit);

}  // namespace kiloton::codegen_c
