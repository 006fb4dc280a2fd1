// Working memory for the length of one runtime call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>

#include "gc/fatal.h"

namespace kiloton::runtime {

// An uninitialised array that lies on the stack when it is small.
template <typename Element>
class Scratch {
 public:
  explicit Scratch(size_t count) {
    if (count <= local_.size()) return;
    data_ = static_cast<Element*>(reallocarray(nullptr, count, sizeof(Element)));
    if (data_ == nullptr) gc::die("Out of memory.  Unable to allocate %zu bytes.", count * sizeof(Element));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != local_.data()) std::free(data_);
  }

  Element* data() { return data_; }
  Element& operator[](size_t index) { return data_[index]; }

 private:
  std::array<Element, 2048 / sizeof(Element)> local_;
  Element* data_ = local_.data();
};

}  // namespace kiloton::runtime
