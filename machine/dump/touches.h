#pragma once

#include "machine/tables.h"

namespace kiloton::machine {

/// Adds the MLton_touch statements that MLton erases, as far as the live lists show them.
void restore_touches(Tables& tables);

}  // namespace kiloton::machine
