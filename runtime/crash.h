// When the program faults or aborts, the runtime prints the functions on the stack before the signal ends it.
#pragma once

#include <csignal>

namespace kiloton::runtime {

// Takes over only signals that have no handler. The heap's guard is to be installed next, and passes faults on.
void watch_for_crashes();
// Records the handlers now on those signals as their default actions.
void adopt_crash_handlers();
void stop_watching_for_crashes();

// What the program should see as a signal's default action: SIG_DFL, or the runtime's stand-in for it.
struct sigaction default_action(int signal);

}  // namespace kiloton::runtime
