// MLton.size and MLton.share. Both take time in proportion to what they reach, and move nothing.
#pragma once

#include <span>

#include "gc/heap.h"

namespace kiloton::gc {

// The bytes that the values reach, as MLton lays objects out. Static objects count only if MLton would have
// copied them to its heap.
size_t reachable_bytes(Heap& heap, std::span<const Address> values);
size_t all_reachable_bytes(Heap& heap);

// Redirects pointers so that, of equal objects with no identity, only one is reached. There must be no young objects.
void share(Heap& heap, Address value);
void share_everything(Heap& heap);

}  // namespace kiloton::gc
