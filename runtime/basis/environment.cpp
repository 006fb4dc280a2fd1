// CommandLine and Posix.ProcEnv.
#include "runtime/basis/environment.h"

#include <grp.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

tms last_times;
utsname last_uname;

}  // namespace

extern "C" {

int CommandLine_argc = 0;
const char* const* CommandLine_argv = nullptr;
const char* CommandLine_commandName = nullptr;
char** Posix_ProcEnv_environ = nullptr;

// The Basis reads this on every system, to choose between fork and spawn on Cygwin.
int32_t MLton_Platform_CygwinUseMmap = 1;

const char* Posix_ProcEnv_getenv(const char* name) { return std::getenv(name); }

int Posix_ProcEnv_setenv(const char* name, const char* value) {
  const int status = setenv(name, value, 1);
  Posix_ProcEnv_environ = environ;
  return status;
}

pid_t Posix_ProcEnv_getpid() { return getpid(); }
pid_t Posix_ProcEnv_getppid() { return getppid(); }
pid_t Posix_ProcEnv_getpgrp() { return getpgrp(); }
int Posix_ProcEnv_setpgid(pid_t process, pid_t group) { return setpgid(process, group); }
pid_t Posix_ProcEnv_setsid() { return setsid(); }

uid_t Posix_ProcEnv_getuid() { return getuid(); }
uid_t Posix_ProcEnv_geteuid() { return geteuid(); }
int Posix_ProcEnv_setuid(uid_t user) { return setuid(user); }
const char* Posix_ProcEnv_getlogin() { return getlogin(); }

gid_t Posix_ProcEnv_getgid() { return getgid(); }
gid_t Posix_ProcEnv_getegid() { return getegid(); }
int Posix_ProcEnv_setgid(gid_t group) { return setgid(group); }
int Posix_ProcEnv_getgroupsN() { return getgroups(0, nullptr); }
int Posix_ProcEnv_getgroups(int count, gid_t* groups) { return getgroups(count, groups); }
int Posix_ProcEnv_setgroups(int count, const gid_t* groups) { return setgroups(count, groups); }

const char* Posix_ProcEnv_ctermid() { return ctermid(nullptr); }
int Posix_ProcEnv_isatty(int fd) { return isatty(fd); }
const char* Posix_ProcEnv_ttyname(int fd) { return ttyname(fd); }
long Posix_ProcEnv_sysconf(int name) { return sysconf(name); }

clock_t Posix_ProcEnv_times() { return times(&last_times); }
clock_t Posix_ProcEnv_Times_getUTime() { return last_times.tms_utime; }
clock_t Posix_ProcEnv_Times_getSTime() { return last_times.tms_stime; }
clock_t Posix_ProcEnv_Times_getCUTime() { return last_times.tms_cutime; }
clock_t Posix_ProcEnv_Times_getCSTime() { return last_times.tms_cstime; }

int Posix_ProcEnv_uname() { return uname(&last_uname); }
const char* Posix_ProcEnv_Uname_getSysName() { return last_uname.sysname; }
const char* Posix_ProcEnv_Uname_getNodeName() { return last_uname.nodename; }
const char* Posix_ProcEnv_Uname_getRelease() { return last_uname.release; }
const char* Posix_ProcEnv_Uname_getVersion() { return last_uname.version; }
const char* Posix_ProcEnv_Uname_getMachine() { return last_uname.machine; }

}  // extern "C"
