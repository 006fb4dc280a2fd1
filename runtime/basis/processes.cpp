// Posix.Process and MLton.Process.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "runtime/basis/null_terminated.h"

namespace kiloton::runtime {
namespace {

pid_t spawn(decltype(posix_spawn)* start, const char* path, char* const* arguments, char* const* environment) {
  pid_t child = 0;
  errno = start(&child, path, nullptr, nullptr, ArgumentVector(arguments).data(), environment);
  return errno == 0 ? child : -1;
}

}  // namespace

extern "C" {

pid_t Posix_Process_fork() { return fork(); }
// Before a call that does not return, ASan would try to clear the C stack, and warn that this runs on another.
[[noreturn, gnu::no_sanitize_address]] void Posix_Process_exit(int status) { std::exit(status); }
int Posix_Process_kill(pid_t process, int signal) { return kill(process, signal); }
int Posix_Process_system(const char* command) { return std::system(command); }

int Posix_Process_exece(const char* path, char* const* arguments, char* const* environment) {
  return execve(path, ArgumentVector(arguments).data(), ArgumentVector(environment).data());
}

int Posix_Process_execp(const char* file, char* const* arguments) {
  return execvp(file, ArgumentVector(arguments).data());
}

pid_t MLton_Process_spawne(const char* path, char* const* arguments, char* const* environment) {
  return spawn(posix_spawn, path, arguments, ArgumentVector(environment).data());
}

pid_t MLton_Process_spawnp(const char* file, char* const* arguments) {
  return spawn(posix_spawnp, file, arguments, environ);
}

pid_t Posix_Process_waitpid(pid_t process, int* status, int flags) { return waitpid(process, status, flags); }
int Posix_Process_ifExited(int status) { return WIFEXITED(status) ? 1 : 0; }
int Posix_Process_ifSignaled(int status) { return WIFSIGNALED(status) ? 1 : 0; }
int Posix_Process_ifStopped(int status) { return WIFSTOPPED(status) ? 1 : 0; }
int Posix_Process_exitStatus(int status) { return WEXITSTATUS(status); }
int Posix_Process_termSig(int status) { return WTERMSIG(status); }
int Posix_Process_stopSig(int status) { return WSTOPSIG(status); }

unsigned Posix_Process_alarm(unsigned seconds) { return alarm(seconds); }
int Posix_Process_pause() { return pause(); }
unsigned Posix_Process_sleep(unsigned seconds) { return sleep(seconds); }

// Leaves in its arguments the time that was not slept.
int Posix_Process_nanosleep(time_t* seconds, long* nanoseconds) {
  const timespec wanted = {*seconds, *nanoseconds};
  timespec left = {};
  const int status = nanosleep(&wanted, &left);
  *seconds = left.tv_sec;
  *nanoseconds = left.tv_nsec;
  return status;
}

}  // extern "C"
}  // namespace kiloton::runtime
