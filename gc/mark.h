#pragma once

#include "gc/mark_table.h"

namespace kiloton::gc {

// Marks every old and large object that the roots reach. There must be no young objects.
// The table has no bits for the slots that `-align 4` misaligns, so those are left in the remembered set.
void mark_live_objects(Heap& heap, MarkTable& table, unsigned threads);

}  // namespace kiloton::gc
