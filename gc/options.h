// The @MLton options that concern the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace kiloton::gc {

struct Options {
  size_t fixed_heap = 0;  // bytes; zero when unset, as for the next two
  size_t max_heap = 0;
  size_t nursery = 0;                 // fixes the nursery's size
  double ram_slop = 0.5;              // the share of physical memory beyond which the heap is kept tight
  double hash_cons = 0;               // the share of major collections that also merge equal objects
  uint64_t stress = 0;                // collect at every Nth chance; zero when off
  unsigned threads = 0;               // most threads that a collection may use; zero picks by the machine
  bool stress_backoff = false;        // let N grow, so that a long run ends
  bool verify = false;                // check the heap before and after each collection
  bool messages = false;              // gc-messages
  bool summary = false;               // gc-summary
  std::FILE* summary_file = nullptr;  // null means stderr; closed after the summary
  std::FILE* trace_file = nullptr;    // gc-trace; closed after the summary
};

}  // namespace kiloton::gc
