#include "gc/system_limits.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <span>
#include <string_view>

#include "gc/address.h"

namespace kiloton::gc {
namespace {

// Gives the start of the file, which is empty if it cannot be read. Every program starts here, so this file avoids
// printf and its kin, whose pages would cost a short run a twentieth of its time.
std::string_view read_text(std::initializer_list<std::string_view> path_parts, std::span<char> text) {
  char path[PATH_MAX];
  size_t length = 0;
  for (const std::string_view part : path_parts) {
    if (part.size() >= sizeof path - length) return {};
    length = std::copy(part.begin(), part.end(), path + length) - path;
  }
  path[length] = '\0';
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t bytes = read(file, text.data(), text.size());
  close(file);
  return {text.data(), static_cast<size_t>(std::max(bytes, ssize_t{0}))};
}

// Removes and returns what comes before the first `separator`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view first(text.data(), std::min(text.find(separator), text.size()));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

// Climbs from `group` to the root. A file that is missing or says "max" sets no limit.
size_t least_limit(const char* mount, const char* controller, std::string_view group, const char* name) {
  size_t least = SIZE_MAX;
  if (group == "/") group = {};
  for (;;) {
    char buffer[32];
    const std::string_view text = read_text({mount, controller, group, name}, buffer);
    size_t limit = 0;
    std::from_chars(text.data(), text.data() + text.size(), limit);
    if (limit != 0) least = std::min(least, limit);
    const size_t last_slash = group.rfind('/');
    if (last_slash == std::string_view::npos) return least;
    group = {group.data(), last_slash};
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
  char buffer[2048];
  size_t least = SIZE_MAX;
  for (std::string_view rest = read_text({membership}, buffer); !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (line.empty()) continue;
    if (controllers.empty()) least = std::min(least, least_limit(mount, "", line, "/memory.max"));
    if (controllers == "memory") least = std::min(least, least_limit(mount, "/memory", line, "/memory.limit_in_bytes"));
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
