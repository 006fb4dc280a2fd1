// The system's databases of users, hosts and the like. The Basis looks an entry up, then asks for its fields one by
// one.
#pragma once

namespace kiloton::runtime {

// Returns 1 if there is an entry, else 0.
template <typename Entry>
int keep_entry(const Entry*& last, const Entry* found) {
  last = found;
  return found != nullptr ? 1 : 0;
}

}  // namespace kiloton::runtime
