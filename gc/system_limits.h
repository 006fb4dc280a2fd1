// How much the machine, the container and `ulimit` let this process take.
#pragma once

#include <cstddef>

namespace kiloton::gc {

struct SystemLimits {
  size_t physical;       // memory, without swap
  size_t usable;         // what the heap may fill, swap included
  size_t address_space;  // what the heap may reserve
};

SystemLimits read_system_limits();

// The least memory limit of a control group and its ancestors, or SIZE_MAX. `membership` is a file in the form of
// /proc/self/cgroup, and `mount` is where the groups are mounted.
size_t control_group_limit(const char* membership, const char* mount);

}  // namespace kiloton::gc
