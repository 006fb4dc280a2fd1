#pragma once

#include "gc/heap.h"

namespace kiloton::gc {

// Empties eden and the survivor space. Up to `survivor_bytes` of eden's live objects go to the other survivor space,
// and all else that is live is promoted. The old space must have room for everything.
MinorOutcome collect_young(Heap& heap, size_t survivor_bytes);

// The same with no survivors. It leaves gaps in the old space, of up to a fifteenth of what it promotes and 32 KB.
MinorOutcome promote_young_on_two_threads(Heap& heap);

}  // namespace kiloton::gc
