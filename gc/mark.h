#pragma once

#include "gc/mark_table.h"

namespace kiloton::gc {

// Marks every old and large object that the roots reach. There must be no young objects.
void mark_live_objects(Heap& heap, MarkTable& table, unsigned threads);

}  // namespace kiloton::gc
