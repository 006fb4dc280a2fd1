// The heap as a file. An image loads into any run of the same executable, wherever the system has placed it.
#pragma once

#include <cstdio>
#include <span>

#include "gc/heap.h"

namespace kiloton::gc {

// Writes the objects, the mutable statics, the roots and one word of the caller's. An exact collection must come first.
// The stack is not written. The caller checks the file for errors.
void write_image(Heap& heap, uint64_t note, std::FILE* file);

enum class ImageFault { None, NotAnImage, Damaged, OtherExecutable };

// Fills a new heap. If there is a fault, nothing has been changed.
ImageFault read_image(Heap& heap, std::span<const char> bytes, uint64_t& note);

}  // namespace kiloton::gc
