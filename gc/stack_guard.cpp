#include "gc/stack_guard.h"

#include <unistd.h>

#include <csignal>

namespace kiloton::gc {
namespace {

Range watched;
struct sigaction earlier_action;
alignas(16) char signal_stack[128 * kKiB];

void on_fault(int signal, siginfo_t* info, void* context) {
  const bool is_from_kernel = info->si_code > 0;
  if (is_from_kernel && watched.contains(address_of(info->si_addr))) {
    constexpr char kMessage[] = "Out of memory.  Unable to grow the stack.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
    _exit(1);
  }
  if ((earlier_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_action.sa_sigaction(signal, info, context);
  } else if (earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN) {
    earlier_action.sa_handler(signal);
  } else {
    // A true fault recurs when this returns; a signal that was sent has to be sent again.
    sigaction(signal, &earlier_action, nullptr);
    if (!is_from_kernel) raise(signal);
  }
}

}  // namespace

void watch_stack_guard(Range guard) {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = signal_stack, .ss_flags = 0, .ss_size = sizeof signal_stack};
    sigaltstack(&stack, nullptr);
  }
  watched = guard;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction found {};
  sigaction(SIGSEGV, &action, &found);
  if (found.sa_sigaction != on_fault) earlier_action = found;
}

// What someone else has installed since stays.
void unwatch_stack_guard() {
  watched = {};
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_sigaction == on_fault) sigaction(SIGSEGV, &earlier_action, nullptr);
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (stack.ss_sp == signal_stack) {
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
  }
}

}  // namespace kiloton::gc
