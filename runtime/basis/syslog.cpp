// MLton.Syslog.
#include <syslog.h>

#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

// openlog keeps the pointer it is given, and an ML string may move.
char* identity = nullptr;

}  // namespace

extern "C" {

void MLton_Syslog_openlog(const char* name, int options, int facility) {
  char* copy = strdup(name);
  openlog(copy, options, facility);
  if (copy != nullptr) std::free(std::exchange(identity, copy));
}

void MLton_Syslog_closelog() {
  closelog();
  std::free(std::exchange(identity, nullptr));
}

void MLton_Syslog_syslog(int priority, const char* message) { syslog(priority, "%s", message); }

}  // extern "C"
