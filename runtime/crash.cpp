#include "runtime/crash.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <span>

#include "abi/frames.h"
#include "runtime/symbols.h"

namespace kiloton::runtime {
namespace {

struct Watch {
  int signal;
  bool is_active = false;
  struct sigaction action = {};
};
std::array<Watch, 5> watches = {{{SIGSEGV}, {SIGBUS}, {SIGILL}, {SIGFPE}, {SIGABRT}}};

constexpr int kMaxFrames = 1024;

// stdio may be what crashed, so this formats on the stack.
template <typename... Arguments>
void say(const char* format, Arguments... arguments) {
  std::array<char, 320> line = {};
  std::snprintf(line.data(), line.size(), format, arguments...);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), std::strlen(line.data()));
}

const void* module_of(const void* address) {
  Dl_info info = {};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

void print_frames(std::span<void* const> frames) {
  // All but the first are return addresses, which may lie just past their functions.
  const auto name_of = [&](size_t i) { return name_of_code(static_cast<const char*>(frames[i]) - (i == 0 ? 0 : 1)); };
  CodeName name = {};
  CodeName repeated = {};
  size_t count = 0;
  const auto print_repeated = [&] {
    if (count != 0) say(count > 1 ? "  %s (%zu times)\n" : "  %s\n", repeated.data(), count);
    count = 0;
  };
  for (size_t i = 0; i < frames.size(); ++i) {
    if (i == 0 || frames[i] != frames[i - 1]) name = name_of(i);
    if (std::strcmp(name.data(), KT_STACK_SWITCH_SYMBOL) == 0) continue;
    if (name != repeated) print_repeated();
    repeated = name;
    ++count;
  }
  print_repeated();
}

void report(int signal, std::span<void* const> trace) {
  // Handlers that passed the signal on come first, all in this module. Then comes the kernel's way back from them.
  const auto is_ours = [](const void* address) { return module_of(address) == module_of(&watches); };
  const auto way_back = std::find_if_not(trace.begin(), trace.end(), is_ours);
  if (way_back == trace.end()) return;
  const std::span<void* const> frames(way_back + 1, trace.end());
  if (std::none_of(frames.begin(), frames.end(), is_ours)) return;  // a library's host crashed by itself
  say("%s, in these functions, newest first:\n", sigdescr_np(signal));
  print_frames(frames);
  if (trace.size() == kMaxFrames) say("  %s\n", "...");
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  std::signal(signal, SIG_DFL);
  const bool is_fault = info->si_code > 0;
  const bool is_abort = signal == SIGABRT && info->si_code == SI_TKILL;
  if (is_fault || is_abort) {
    static std::array<void*, kMaxFrames> trace;
    report(signal, {trace.data(), static_cast<size_t>(backtrace(trace.data(), kMaxFrames))});
  }
  // A fault recurs when this returns, which leaves a core file that shows the true place.
  if (!is_fault) raise(signal);
}

struct sigaction current_action(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

}  // namespace

void watch_for_crashes() {
  for (Watch& watch : watches) {
    watch.is_active = current_action(watch.signal).sa_handler == SIG_DFL;
    watch.action.sa_sigaction = on_crash;
    watch.action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    if (watch.is_active) sigaction(watch.signal, &watch.action, nullptr);
  }
}

void adopt_crash_handlers() {
  for (Watch& watch : watches) {
    if (watch.is_active) watch.action = current_action(watch.signal);
  }
}

void stop_watching_for_crashes() {
  for (Watch& watch : watches) {
    if (current_action(watch.signal).sa_sigaction == on_crash) std::signal(watch.signal, SIG_DFL);
    watch.is_active = false;
  }
}

struct sigaction default_action(int signal) {
  for (const Watch& watch : watches) {
    if (watch.signal == signal && watch.is_active) return watch.action;
  }
  struct sigaction action = {};
  action.sa_handler = SIG_DFL;
  return action;
}

}  // namespace kiloton::runtime
