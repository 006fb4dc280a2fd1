// Which unused pages of the old space, the large space and the stack stay resident. A first touch is dear, so spare
// pages are kept, but never so many that the heap takes more than it would with all its headroom used.
#pragma once

#include "gc/heap.h"

namespace kiloton::gc {

// Mature bytes, and the spare pages beside them.
size_t resident_bytes(const Heap& heap);

// After a major collection: keeps the pages that each space will probably fill before the next, judging by how much it
// grew before this one, and gives the rest back.
void release_spare_memory(Heap& heap, size_t old_growth, size_t large_growth, bool keep_none);

// Between major collections: if one space has grown onto fresh pages while another keeps spare ones, gives those back.
void limit_spare_memory(Heap& heap);

// Expects the old space and the stack to grow for a few more collections as they did up to this one.
void prepare_pages(Heap& heap, size_t old_growth);

}  // namespace kiloton::gc
