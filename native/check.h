#pragma once

#include <stdexcept>

#include "native/target.h"

namespace kiloton::native {

class AllocationError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Proves, without the allocator's own analyses, that each operand's place holds its value on every path, that slots
/// are used only inside the frame, that each root holds a pointer, and that no other pointer is used after a
/// collection.
void check_allocation(const Target& target, const Code& code);

}  // namespace kiloton::native
