#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int* volatile nowhere;

int break_in_c(int should_abort) {
  if (should_abort) abort();
  return *nowhere;
}

static void on_fault(int signal) { _exit(signal == SIGSEGV ? 42 : 1); }

/* Runs before the runtime starts, as a host's handler would. */
__attribute__((constructor)) static void install_handler(void) {
  if (getenv("HANDLE_FAULTS") != NULL) signal(SIGSEGV, on_fault);
}
