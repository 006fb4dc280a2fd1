// Reading the vectors and arrays that compiled code passes to C.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "abi/objects.h"

namespace kiloton::runtime {

inline size_t sequence_length(const void* sequence) {
  size_t length = 0;
  std::memcpy(&length, static_cast<const char*>(sequence) + KT_LENGTH_OFFSET, sizeof length);
  return length;
}

template <typename Element>
std::span<Element> elements_of(Element* sequence) {
  return {sequence, sequence_length(sequence)};
}

}  // namespace kiloton::runtime
