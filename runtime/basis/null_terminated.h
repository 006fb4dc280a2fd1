// Arrays of strings that end in a null pointer.
#pragma once

#include <algorithm>

#include "runtime/scratch.h"
#include "runtime/sequence.h"

namespace kiloton::runtime {

inline int count_until_null(char* const* strings) {
  int count = 0;
  while (strings[count] != nullptr) ++count;
  return count;
}

// An argument or environment vector, made from an ML array whose last element only holds the place of the null.
class ArgumentVector {
 public:
  explicit ArgumentVector(char* const* array) : strings_(sequence_length(array)) {
    *std::copy_n(array, sequence_length(array) - 1, strings_.data()) = nullptr;
  }

  char* const* data() { return strings_.data(); }

 private:
  Scratch<char*> strings_;
};

}  // namespace kiloton::runtime
