#pragma once

#include "codegen-amd64/unit.h"

namespace kiloton::amd64 {

void write_data(Unit& unit, const ssa::Data& data);

}  // namespace kiloton::amd64
