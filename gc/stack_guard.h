// Turns a fault in the stack's guard into the out-of-memory exit. Any other fault goes where it went before.
#pragma once

#include "gc/address.h"

namespace kiloton::gc {

// Also installs an alternate signal stack, if this thread has none.
void watch_stack_guard(Range guard);
void unwatch_stack_guard();

}  // namespace kiloton::gc
