#include "driver/build.h"

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <filesystem>
#include <mutex>

#include "driver/error.h"
#include "driver/files.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

constexpr std::chrono::seconds kLongBuild{2};

/// A closed stderr is no reason to stop a build.
void say(const std::string& text) { std::fputs(text.c_str(), stderr); }

void show_phase(std::string_view name, Build::Clock::time_point from, const std::stop_token& end) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  const auto has_ended = [&] { return end.stop_requested(); };
  if (never.wait_until(lock, end, from, has_ended)) return;
  // The cursor goes back, so that a message from a tool covers this one.
  say(fmt::format("kiloton: {}\r", name));
  never.wait(lock, end, has_ended);
  say("\033[K");
}

spdlog::level::level_enum level_of(unsigned verbosity) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::warn, spdlog::level::info, spdlog::level::debug};
  return kLevels[std::min<std::size_t>(verbosity, std::size(kLevels) - 1)];
}

}  // namespace

Build::Build(const Options& options)
    : options(options),
      log_(std::make_shared<spdlog::logger>("kiloton", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  log_->set_pattern("%v");
  log_->set_level(level_of(options.verbosity));
}

Build::Phase::Phase(const Build& build, std::string_view name) : build_(build), name_(name) {
  if (build.options.verbosity == 0 && isatty(STDERR_FILENO))
    display_ = std::jthread(
        [name, from = build.start_ + kLongBuild](const std::stop_token& end) { show_phase(name, from, end); });
}

Build::Phase::~Phase() { build_.report_time(1, name_, std::chrono::duration<double>(Clock::now() - start_).count()); }

std::string Build::scratch(std::string_view name) const { return fmt::format("{}/{}", directory_.path(), name); }

void Build::require_output(const std::string& file) const {
  Words inputs = options.linked_files;
  append(inputs, {options.program, options.exports_from, options.feedback_from});
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, file, missing)) {
      throw Error(fmt::format("{} is an input, so it cannot be an output; choose another name", file));
    }
  }
  // Only MLton knows which sources a program lists.
  constexpr std::string_view kSources[] = {".sml", ".sig", ".fun", ".mlb"};
  const auto is_source = [&](std::string_view suffix) { return file.ends_with(suffix); };
  if (std::ranges::any_of(kSources, is_source) && std::filesystem::is_regular_file(file))
    throw Error(fmt::format("{} may be an input, so it cannot be an output; choose another name", file));
  require_writable(file);
}

void Build::deliver(const std::string& finished, const std::string& file) const {
  require_output(file);
  publish(finished, file);
}

void Build::deliver_text(std::string_view text, const std::string& file) const {
  const std::string finished = scratch("text");
  write_file(finished, text);
  deliver(finished, file);
}

int Build::run(const Command& command) const {
  log_->info("{}", shell_text(command.words));
  return driver::run(command);
}

void Build::report_time(unsigned verbosity, std::string_view what, double seconds) const {
  log_->log(level_of(verbosity), "kiloton: {:8.3f} s {:{}}{}", seconds, "", 2 * verbosity - 1, what);
}

}  // namespace kiloton::driver
