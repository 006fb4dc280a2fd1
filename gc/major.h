#pragma once

#include "gc/heap.h"

namespace kiloton::gc {

struct MajorPlan {
  unsigned threads = 1;
  bool leave_no_garbage = false;
  size_t gap = 0;  // the old space will start this far above its base; stress varies it to move every object
};

struct MajorOutcome {
  size_t live = 0;  // old and large
  size_t weaks_alive = 0;
  size_t weaks_cleared = 0;
};

// Marks, clears weaks, sweeps the large space and compacts the old space in place. There must be no young objects.
MajorOutcome collect_mature(Heap& heap, const MajorPlan& plan);

}  // namespace kiloton::gc
