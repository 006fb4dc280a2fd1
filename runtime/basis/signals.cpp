// Posix.Signal and MLton.Signal. The C handler only notes the signal; the program's handler thread reads the notes.
#include <array>
#include <csignal>

#include "abi/state.h"
#include "runtime/control.h"
#include "runtime/crash.h"

namespace kiloton::runtime {
namespace {

std::array<volatile std::sig_atomic_t, NSIG> is_pending;

void note_signal(int signal) {
  is_pending[signal] = 1;
  signal_arrived();
}

// There is no SA_RESTART: a blocked system call must return, so that the ML handler can run. The Basis restarts it.
int set_handler(int signal, sighandler_t handler) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  return sigaction(signal, &action, nullptr);
}

int has_handler(int signal, sighandler_t handler, int* answer) {
  struct sigaction action = {};
  const int status = sigaction(signal, nullptr, &action);
  *answer = action.sa_handler == handler ? 1 : 0;
  return status;
}

}  // namespace

extern "C" {

int Posix_Signal_default(KtState* /*state*/, int signal) {
  const struct sigaction action = default_action(signal);
  return sigaction(signal, &action, nullptr);
}

int Posix_Signal_ignore(KtState* /*state*/, int signal) { return set_handler(signal, SIG_IGN); }
int Posix_Signal_handlee(KtState* /*state*/, int signal) { return set_handler(signal, note_signal); }
void Posix_Signal_handleGC(KtState* /*state*/) { handle_gc_signal(); }
int Posix_Signal_isDefault(int signal, int* answer) {
  return has_handler(signal, default_action(signal).sa_handler, answer);
}
int Posix_Signal_isIgnore(int signal, int* answer) { return has_handler(signal, SIG_IGN, answer); }

int Posix_Signal_isPending(KtState* /*state*/, int signal) {
  return signal > 0 && signal < NSIG ? is_pending[signal] : 0;
}
int Posix_Signal_isPendingGC(KtState* /*state*/) { return gc_signal_is_pending() ? 1 : 0; }

// The Basis blocks the handled signals from before it reads the notes until after this.
void Posix_Signal_resetPending(KtState* /*state*/) {
  for (volatile std::sig_atomic_t& note : is_pending) note = 0;
  reset_gc_signal();
}

int Posix_Signal_sigemptyset(sigset_t* set) { return sigemptyset(set); }
int Posix_Signal_sigfillset(sigset_t* set) { return sigfillset(set); }
int Posix_Signal_sigaddset(sigset_t* set, int signal) { return sigaddset(set, signal); }
int Posix_Signal_sigdelset(sigset_t* set, int signal) { return sigdelset(set, signal); }
int Posix_Signal_sigismember(const sigset_t* set, int signal) { return sigismember(set, signal); }
int Posix_Signal_sigprocmask(int how, const sigset_t* set, sigset_t* old_set) { return sigprocmask(how, set, old_set); }
void Posix_Signal_sigsuspend(const sigset_t* set) { sigsuspend(set); }

}  // extern "C"
}  // namespace kiloton::runtime
