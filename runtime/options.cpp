#include "runtime/options.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "gc/fatal.h"

namespace kiloton::runtime {
namespace {

using gc::die;

// MLton's own collector is tuned by these. They are checked as MLton checks them, and have no other effect.
struct Ratios {
  double copy = 4;
  double live = 8;
  double mark_compact = 1.04;
  double stack_permitted = 4;
  double stack_reserved = 32;
};
constexpr std::array<std::string_view, 6> kOtherRatios = {
    "copy-generational-ratio",         "grow-ratio",
    "mark-compact-generational-ratio", "nursery-ratio",
    "stack-current-grow-ratio",        "stack-max-reserved-ratio"};

class Parser {
 public:
  Options parse(Words built_in, Words arguments) {
    rest_ = built_in;
    while (!rest_.empty() && !options_.show_sources) {
      if (const std::string_view word = take(); word != "--" && word != "@MLton") read_option(word);
    }
    rest_ = arguments;
    while (!stopped_ && !options_.show_sources && next_is("@MLton")) read_group();
    options_.program_arguments = rest_;
    check_combination();
    return options_;
  }

 private:
  [[nodiscard]] bool next_is(std::string_view word) const { return !rest_.empty() && rest_.front() == word; }

  const char* take() {
    const char* word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void read_group() {
    take();
    while (!next_is("--")) {
      if (rest_.empty()) die("Missing -- at end of @MLton args.");
      read_option(take());
      if (options_.show_sources) return;
    }
    take();
  }

  void read_option(std::string_view name) {
    name_ = name.data();
    if (!read_heap_option(name) && !read_start_option(name) && !read_ignored_option(name)) {
      die("Strange @MLton arg: %s", name_);
    }
  }

  bool read_heap_option(std::string_view name) {
    gc::Options& heap = options_.heap;
    if (name == "fixed-heap") {
      heap.fixed_heap = size();
    } else if (name == "max-heap") {
      heap.max_heap = size();
    } else if (name == "nursery") {
      heap.nursery = size();
    } else if (name == "ram-slop") {
      heap.ram_slop = number();
    } else if (name == "hash-cons") {
      heap.hash_cons = fraction();
    } else if (name == "gc-stress") {
      heap.stress = count<uint64_t>();
    } else if (name == "gc-stress-backoff") {
      heap.stress_backoff = true;
    } else if (name == "gc-trace") {
      open_output(heap.trace_file);
    } else if (name == "gc-threads") {
      heap.threads = count<unsigned>();
    } else if (name == "gc-verify") {
      heap.verify = true;
    } else if (name == "gc-messages") {
      heap.messages = true;
    } else if (name == "gc-summary") {
      heap.summary = true;
    } else if (name == "gc-summary-file") {
      heap.summary = true;
      open_output(heap.summary_file);
    } else {
      return false;
    }
    return true;
  }

  bool read_start_option(std::string_view name) {
    if (name == "load-world") {
      if (!may_load_world_) die("May not load world.");
      options_.world = value();
    } else if (name == "no-load-world") {
      may_load_world_ = false;
    } else if (name == "show-sources") {
      options_.show_sources = true;
    } else if (name == "stop") {
      stopped_ = true;
    } else {
      return false;
    }
    return true;
  }

  bool read_ignored_option(std::string_view name) {
    if (name == "copy-ratio") {
      ratios_.copy = ratio();
    } else if (name == "live-ratio") {
      ratios_.live = ratio();
    } else if (name == "mark-compact-ratio") {
      ratios_.mark_compact = ratio();
    } else if (name == "stack-current-permit-reserved-ratio") {
      ratios_.stack_permitted = ratio();
    } else if (name == "stack-current-max-reserved-ratio") {
      ratios_.stack_reserved = ratio();
    } else if (std::find(kOtherRatios.begin(), kOtherRatios.end(), name) != kOtherRatios.end()) {
      ratio();
    } else if (name == "stack-current-shrink-ratio" || name == "stack-shrink-ratio") {
      fraction();
    } else if (name == "may-page-heap" || name == "use-mmap") {
      const std::string_view text = value();
      if (text != "true" && text != "false") die("Invalid @MLton bool: %s.", text.data());
    } else {
      return false;
    }
    return true;
  }

  void check_combination() const {
    if (options_.heap.fixed_heap != 0 && options_.heap.max_heap != 0) die("Cannot use both fixed-heap and max-heap.");
    if (ratios_.mark_compact > ratios_.copy || ratios_.copy > ratios_.live) {
      die("Ratios must satisfy mark-compact-ratio <= copy-ratio <= live-ratio.");
    }
    if (ratios_.stack_permitted > ratios_.stack_reserved) {
      die("Ratios must satisfy stack-current-permit-reserved <= stack-current-max-reserved.");
    }
  }

  const char* value() {
    if (rest_.empty() || next_is("--")) die("@MLton %s missing argument.", name_);
    return take();
  }

  double number() {
    const char* text = value();
    char* end = nullptr;
    const double result = std::strtod(text, &end);
    if (end == text || *end != '\0' || !std::isfinite(result) || result < 0) die("Invalid @MLton float: %s.", text);
    return result;
  }

  double ratio() {
    const double result = number();
    if (result <= 1) die("@MLton %s argument must be greater than 1.0.", name_);
    return result;
  }

  double fraction() {
    const double result = number();
    if (result > 1) die("@MLton %s argument must be between 0.0 and 1.0.", name_);
    return result;
  }

  template <typename Count>
  Count count() {
    const std::string_view text = value();
    Count result = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), result);
    if (error != std::errc() || end != text.end() || result == 0) {
      die("@MLton %s argument must be a positive integer, not %s.", name_, text.data());
    }
    return result;
  }

  size_t size() {
    constexpr std::string_view kUnits = "kmg";
    const char* text = value();
    char* unit = nullptr;
    const double amount = std::strtod(text, &unit);
    const size_t rank = kUnits.find(static_cast<char>(std::tolower(static_cast<unsigned char>(*unit))));
    if (unit != text && rank != std::string_view::npos && unit[1] == '\0') {
      const double bytes = amount * static_cast<double>(size_t{1024} << (10 * rank));
      if (bytes >= 0 && bytes < 0x1p64) return static_cast<size_t>(bytes);
    }
    die("Invalid @MLton memory amount: %s.", text);
  }

  void open_output(std::FILE*& file) {
    const char* path = value();
    if (file != nullptr) std::fclose(file);
    file = std::fopen(path, "we");
    if (file == nullptr) die("Invalid @MLton %s %s (%s).", name_, path, std::strerror(errno));
  }

  Options options_;
  Ratios ratios_;
  Words rest_;
  const char* name_ = nullptr;  // of the option being read
  bool may_load_world_ = true;
  bool stopped_ = false;
};

}  // namespace

Options parse_options(Words built_in, Words arguments) { return Parser().parse(built_in, arguments); }

}  // namespace kiloton::runtime
