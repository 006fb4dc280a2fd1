#pragma once

#include "gc/heap.h"

namespace kiloton::gc {

// Checks all that the roots reach. At the first fault it names the object or frame, says `when`, and aborts.
void verify(Heap& heap, const char* when);

}  // namespace kiloton::gc
