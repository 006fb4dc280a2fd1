#pragma once

#include "ssa/function.h"

namespace kiloton::ssa {

/// Removes copies, unreachable and empty blocks, and needless parameters and instructions, and merges straight runs of
/// blocks. Then it numbers blocks in reverse postorder, and values in the order of their definitions. It accepts copies
/// that lie in no block, so other passes can `replace` a value and leave the rest to this.
void tidy(Function& function);

}  // namespace kiloton::ssa
