// Counts and times, and the three ways to report them: gc-summary, gc-messages and gc-trace.
#pragma once

#include <cstdint>

#include "gc/address.h"
#include "gc/options.h"

namespace kiloton::gc {

// In microseconds.
struct Times {
  uint64_t wall = 0;
  uint64_t user = 0;
  uint64_t system = 0;

  static Times now();
  [[nodiscard]] uint64_t processor() const { return user + system; }
};

// What one collection did, and the sizes that it left.
struct Collection {
  bool is_major = false;
  size_t bytes_kept = 0;
  size_t eden = 0;
  size_t survivors = 0;
  size_t old = 0;
  size_t large = 0;
  size_t stack = 0;
};

class Statistics {
 public:
  explicit Statistics(const Options& options);

  struct Totals {
    uint64_t count = 0;
    uint64_t bytes_kept = 0;
    Times times;
  };

  void note_sizes(size_t heap, size_t stack);

  // A pause is a minor collection, and perhaps a major one after it. Each is recorded as it ends.
  void begin_pause();
  void record(const Collection& collection);

  // Prints the summary, if one was asked for, and closes the files.
  void finish();

  bool messages;
  bool summary;
  bool rusage = false;

  Totals minor;
  Totals major;
  uint64_t bytes_allocated = 0;  // but for what eden holds
  uint64_t slots_remembered = 0;
  uint64_t root_bytes_scanned = 0;
  uint64_t bytes_shared = 0;
  size_t last_live = 0;
  size_t most_live = 0;

 private:
  [[nodiscard]] bool is_timing() const { return messages || summary || rusage || trace_file_ != nullptr; }
  void print_summary(std::FILE* out) const;
  void trace(const Collection& collection, uint64_t start, uint64_t duration) const;

  std::FILE* summary_file_;
  std::FILE* trace_file_;
  int tracing_process_ = 0;
  uint64_t trace_start_ = 0;
  uint64_t pause_start_ = 0;
  uint64_t longest_pause_ = 0;
  size_t largest_heap_ = 0;
  size_t deepest_stack_ = 0;
  Times collection_start_;
};

}  // namespace kiloton::gc
