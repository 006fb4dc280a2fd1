#include "gc/system_limits.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "gc/address.h"

namespace kiloton::gc {
namespace {

// Gives the start of the file as a C string, which is empty if the file cannot be read.
char* read_text(const char* path, std::span<char> text) {
  text[0] = '\0';
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return text.data();
  text[std::max(read(file, text.data(), text.size() - 1), ssize_t{0})] = '\0';
  close(file);
  return text.data();
}

// Shortens `group` as it climbs. A file that is missing or says "max" sets no limit.
size_t least_limit(const char* mount, const char* controller, char* group, const char* name) {
  size_t least = SIZE_MAX;
  if (std::strcmp(group, "/") == 0) *group = '\0';
  for (;;) {
    char path[PATH_MAX];
    char text[32];
    std::snprintf(path, sizeof path, "%s%s%s/%s", mount, controller, group, name);
    const size_t limit = std::strtoull(read_text(path, text), nullptr, 10);
    if (limit != 0) least = std::min(least, limit);
    char* last_slash = std::strrchr(group, '/');
    if (last_slash == nullptr) return least;
    *last_slash = '\0';
  }
}

// Code, the C stack and malloc need some too.
size_t heap_share(size_t limit) { return minus_or_zero(limit - limit / 8, 8 * kMiB); }

size_t resource_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

size_t control_group_limit(const char* membership, const char* mount) {
  char text[2048];
  char* rest = read_text(membership, text);
  size_t least = SIZE_MAX;
  while (char* line = strsep(&rest, "\n")) {
    strsep(&line, ":");
    const char* controllers = strsep(&line, ":");
    if (line == nullptr) continue;
    if (*controllers == '\0') {
      least = std::min(least, least_limit(mount, "", line, "memory.max"));
    } else if (std::strcmp(controllers, "memory") == 0) {
      least = std::min(least, least_limit(mount, "/memory", line, "memory.limit_in_bytes"));
    }
  }
  return least;
}

SystemLimits read_system_limits() {
  struct sysinfo machine {};
  sysinfo(&machine);
  const size_t memory = machine.totalram * machine.mem_unit;
  const size_t swap = machine.totalswap * machine.mem_unit;
  const size_t container = control_group_limit("/proc/self/cgroup", "/sys/fs/cgroup");
  return {.physical = std::min(memory, container),
          .usable = heap_share(std::min(memory + swap, container)),
          .address_space = heap_share(std::min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)))};
}

}  // namespace kiloton::gc
