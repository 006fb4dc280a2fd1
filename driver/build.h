#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "driver/cleanup.h"
#include "driver/options.h"
#include "driver/process.h"

namespace spdlog {
class logger;
}

namespace kiloton::driver {

/// What the steps of one build share: its options, a private directory, and the way to tell the user what goes on.
class Build {
 public:
  using Clock = std::chrono::steady_clock;

  /// Times a step from its construction to its destruction.
  class Phase {
   public:
    Phase(const Build& build, std::string_view name);
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase();

   private:
    const Build& build_;
    std::string_view name_;
    Clock::time_point start_ = Clock::now();
    std::jthread display_;  // names the step on a terminal, once the build has been long
  };

  explicit Build(const Options& options);

  /// A path in the private directory.
  std::string scratch(std::string_view name) const;

  /// Throws Error if `file` cannot be written, or is one of the inputs.
  void require_output(const std::string& file) const;
  /// Hands a file or a text to the user, whole or not at all.
  void deliver(const std::string& finished, const std::string& file) const;
  void deliver_text(std::string_view text, const std::string& file) const;

  int run(const Command& command) const;
  void report_time(unsigned verbosity, std::string_view what, double seconds) const;

  const Options& options;

 private:
  std::shared_ptr<spdlog::logger> log_;  // what -verbose shows
  Temporary directory_ = Temporary::directory();
  Clock::time_point start_ = Clock::now();
};

}  // namespace kiloton::driver
