#include "gc/statistics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <ctime>

#include "gc/grouped.h"

namespace kiloton::gc {
namespace {

uint64_t microseconds(const timeval& time) { return time.tv_sec * uint64_t{1'000'000} + time.tv_usec; }

const char* name_of(const Collection& collection) { return collection.is_major ? "major" : "minor"; }

void print_row(std::FILE* out, const char* label, const Statistics::Totals& totals) {
  const uint64_t milliseconds = totals.times.processor() / 1000;
  const Grouped rate(milliseconds == 0 ? 0 : totals.bytes_kept * 1000 / milliseconds);
  std::fprintf(out, "%s%7s\t%7s\t%15s\t%15s\t\n", label, Grouped(milliseconds).text(), Grouped(totals.count).text(),
               Grouped(totals.bytes_kept).text(), milliseconds == 0 ? "-" : rate.text());
}

void print_message(const Collection& collection, uint64_t number, uint64_t duration) {
  std::fprintf(stderr, "[GC: %s #%s kept %s bytes in %s us; eden %s, survivors %s, old %s, large %s, stack %s.]\n",
               name_of(collection), Grouped(number).text(), Grouped(collection.bytes_kept).text(),
               Grouped(duration).text(), Grouped(collection.eden).text(), Grouped(collection.survivors).text(),
               Grouped(collection.old).text(), Grouped(collection.large).text(), Grouped(collection.stack).text());
}

}  // namespace

Times Times::now() {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  struct rusage usage {};
  getrusage(RUSAGE_SELF, &usage);
  return {.wall = microseconds({clock.tv_sec, clock.tv_nsec / 1000}),
          .user = microseconds(usage.ru_utime),
          .system = microseconds(usage.ru_stime)};
}

// The trace is a JSON array of events, written unbuffered. Its readers allow the closing bracket to be missing, so the
// trace of a program that crashed opens too.
Statistics::Statistics(const Options& options)
    : messages(options.messages),
      summary(options.summary),
      summary_file_(options.summary_file),
      trace_file_(options.trace_file) {
  if (trace_file_ == nullptr) return;
  tracing_process_ = getpid();
  trace_start_ = Times::now().wall;
  dprintf(fileno(trace_file_), R"([{"name":"thread_name","ph":"M","pid":1,"tid":1,"args":{"name":"collector"}})");
}

void Statistics::note_sizes(size_t heap, size_t stack) {
  largest_heap_ = std::max(largest_heap_, heap);
  deepest_stack_ = std::max(deepest_stack_, stack);
}

void Statistics::begin_pause() {
  if (!is_timing()) return;
  collection_start_ = Times::now();
  pause_start_ = collection_start_.wall;
}

void Statistics::record(const Collection& collection) {
  Totals& totals = collection.is_major ? major : minor;
  ++totals.count;
  totals.bytes_kept += collection.bytes_kept;
  note_sizes(collection.eden + collection.survivors + collection.old + collection.large + collection.stack,
             collection.stack);
  if (collection.is_major) {
    last_live = collection.bytes_kept;
    most_live = std::max(most_live, last_live);
  }
  if (!is_timing()) return;
  const Times end = Times::now();
  const uint64_t duration = end.wall - collection_start_.wall;
  totals.times.wall += duration;
  totals.times.user += end.user - collection_start_.user;
  totals.times.system += end.system - collection_start_.system;
  longest_pause_ = std::max(longest_pause_, end.wall - pause_start_);
  if (messages) print_message(collection, totals.count, duration);
  if (trace_file_ != nullptr && getpid() == tracing_process_) {
    trace(collection, collection_start_.wall - trace_start_, duration);
  }
  collection_start_ = end;
}

void Statistics::trace(const Collection& collection, uint64_t start, uint64_t duration) const {
  dprintf(fileno(trace_file_),
          ",\n"
          R"({"name":"%s","ph":"X","pid":1,"tid":1,"ts":%)" PRIu64 R"(,"dur":%)" PRIu64 R"(,"args":{"kept":%zu}},)"
          "\n"
          R"({"name":"heap","ph":"C","pid":1,"ts":%)" PRIu64
          R"(,"args":{"eden":%zu,"survivors":%zu,"old":%zu,"large":%zu,"stack":%zu}})",
          name_of(collection), start, duration, collection.bytes_kept, start + duration, collection.eden,
          collection.survivors, collection.old, collection.large, collection.stack);
}

void Statistics::finish() {
  if (summary) print_summary(summary_file_ != nullptr ? summary_file_ : stderr);
  if (trace_file_ != nullptr && getpid() == tracing_process_) dprintf(fileno(trace_file_), "]\n");
  for (std::FILE* file : {summary_file_, trace_file_}) {
    if (file != nullptr) std::fclose(file);
  }
  summary = false;
  summary_file_ = trace_file_ = nullptr;
}

// Scripts read this, so it keeps MLton's rows and labels.
void Statistics::print_summary(std::FILE* out) const {
  std::fprintf(out, "GC type\t\t%7s\t%7s\t\t%7s\t%15s\n", "time ms", "number", "bytes", "bytes/sec");
  for (const int width : {13, 7, 7, 15}) std::fprintf(out, "%.*s\t", width, "---------------");
  std::fputs("---------------\n", out);
  print_row(out, "copying\t\t", {});
  print_row(out, "mark-compact\t", major);
  print_row(out, "minor\t\t", minor);

  const auto print_line = [out](const char* label, uint64_t value, const char* unit) {
    std::fprintf(out, "%s: %s%s\n", label, Grouped(value).text(), unit);
  };
  const uint64_t total = Times::now().processor();
  const uint64_t collecting = minor.times.processor() + major.times.processor();
  const uint64_t per_mille = total == 0 ? 0 : 1000 * collecting / total;
  print_line("total time", total / 1000, " ms");
  std::fprintf(out, "total GC time: %s ms (%" PRIu64 ".%" PRIu64 "%%)\n", Grouped(collecting / 1000).text(),
               per_mille / 10, per_mille % 10);
  print_line("max pause time", longest_pause_ / 1000, " ms");
  print_line("total bytes allocated", bytes_allocated, " bytes");
  print_line("max bytes live", most_live, " bytes");
  print_line("max heap size", largest_heap_, " bytes");
  print_line("max stack size", deepest_stack_, " bytes");
  print_line("num cards marked", slots_remembered, "");
  print_line("bytes scanned", root_bytes_scanned + kWord * slots_remembered, " bytes");
  print_line("bytes hash consed", bytes_shared, " bytes");
}

}  // namespace kiloton::gc
