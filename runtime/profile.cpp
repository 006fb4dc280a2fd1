// A tick is a byte, a call or 10 ms. It is charged to the innermost source of the running code, and to that source's
// name, which the copies of an inlined or polymorphic function share.
//
// With -profile-stack, a source also earns every tick that passes while it is on the stack. Compiled code reports each
// frame that it pushes and pops. A source subtracts the running total when its first frame arrives and adds it when
// its last one leaves, so a tick costs the same however deep the stack is.
#include "runtime/profile.h"

#include <sys/time.h>

#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "abi/program.h"
#include "gc/fatal.h"
#include "runtime/control.h"
#include "runtime/sources.h"

namespace kiloton::runtime {
namespace {

constexpr suseconds_t kTickMicroseconds = 10'000;

struct Totals {
  uint64_t program;
  uint64_t collector;
};

struct Counter {
  uint64_t innermost;
  Totals on_stack;  // less the totals at entry, while depth is positive
  int64_t depth;
};

// One MLton.Profile.Data.t. A counter for each source follows it in memory, then one for each name.
class Profile {
 public:
  static Profile* create() {
    const size_t counters = kt_program.source_count + kt_program.source_name_count;
    void* memory = std::calloc(1, sizeof(Profile) + counters * sizeof(Counter));
    if (memory == nullptr) gc::die("Out of memory.  Unable to allocate profiling data.");
    return static_cast<Profile*>(memory);
  }

  void enter(uint32_t source_seq) {
    for_each_counter(source_seq, [&](Counter& counter) {
      if (counter.depth++ != 0) return;
      counter.on_stack.program -= totals_.program;
      counter.on_stack.collector -= totals_.collector;
    });
  }

  void leave(uint32_t source_seq) {
    for_each_counter(source_seq, [&](Counter& counter) {
      if (counter.depth == 1) counter.on_stack = on_stack_so_far(counter);
      // The frame may have been pushed while another profile was current.
      if (counter.depth > 0) --counter.depth;
    });
  }

  void charge(uint32_t source_seq, uint64_t ticks) {
    const std::span<const uint32_t> sources = sources_of(source_seq);
    const uint32_t innermost = sources.empty() ? kUnknownSource : sources.back();
    by_source()[innermost].innermost += ticks;
    by_name()[kt_program.sources[innermost].name].innermost += ticks;
    if (kt_program.profile_stack != 0) enter(source_seq);
    (innermost == kCollectorSource ? totals_.collector : totals_.program) += ticks;
    if (kt_program.profile_stack != 0) leave(source_seq);
  }

  void write(const char* path) {
    std::FILE* file = std::fopen(path, "we");
    if (file == nullptr) gc::die("Cannot write the profile %s: %s.", path, std::strerror(errno));
    std::fprintf(file, "MLton prof\n%s\n%s\n0x%08" PRIx32 "\n%" PRIu64 " %" PRIu64 "\n", kind_name(),
                 kt_program.profile_stack != 0 ? "stack" : "current", mlprof_magic(), totals_.program,
                 totals_.collector);
    write_counters(file, by_source());
    write_counters(file, by_name());
    const bool failed = std::ferror(file) != 0;
    if (std::fclose(file) != 0 || failed) gc::die("Cannot write the profile %s: %s.", path, std::strerror(errno));
  }

 private:
  static const char* kind_name() {
    if (kt_program.profile_kind == KT_PROFILE_ALLOC) return "alloc";
    return kt_program.profile_kind == KT_PROFILE_COUNT ? "count" : "time";
  }

  std::span<Counter> by_source() { return {reinterpret_cast<Counter*>(this + 1), kt_program.source_count}; }
  std::span<Counter> by_name() { return {by_source().data() + kt_program.source_count, kt_program.source_name_count}; }

  template <typename Visit>
  void for_each_counter(uint32_t source_seq, Visit visit) {
    for (const uint32_t source : sources_of(source_seq)) {
      visit(by_source()[source]);
      visit(by_name()[kt_program.sources[source].name]);
    }
  }

  [[nodiscard]] Totals on_stack_so_far(const Counter& counter) const {
    if (counter.depth == 0) return counter.on_stack;
    return {counter.on_stack.program + totals_.program, counter.on_stack.collector + totals_.collector};
  }

  void write_counters(std::FILE* file, std::span<const Counter> counters) const {
    std::fprintf(file, "%zu\n", counters.size());
    for (const Counter& counter : counters) {
      std::fprintf(file, "%" PRIu64, counter.innermost);
      if (kt_program.profile_stack != 0) {
        const Totals on_stack = on_stack_so_far(counter);
        std::fprintf(file, " %" PRIu64 " %" PRIu64, on_stack.program, on_stack.collector);
      }
      std::fputc('\n', file);
    }
  }

  Totals totals_;
};

Profile* volatile current = nullptr;
// The Basis frees the profiles that it made. This one is freed when a library is opened again.
Profile* first = nullptr;

// False once the program has written its profile, after which it frees `current` but still runs a little.
volatile bool is_running = false;

// The timer's handler only counts while the runtime is halfway through an update; the update then takes the ticks.
volatile std::sig_atomic_t is_updating = 0;
std::atomic<uint32_t> deferred_ticks = 0;

template <typename Change>
void update(Change change) {
  if (!is_running) return;
  is_updating = 1;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  change(*current);
  if (deferred_ticks.load(std::memory_order_relaxed) != 0) {
    current->charge(kt_state.current_source_seq, deferred_ticks.exchange(0));
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  is_updating = 0;
}

void on_timer(int /*signal*/) {
  if (is_updating != 0) {
    ++deferred_ticks;
    return;
  }
  update([](Profile& profile) {
    const uint32_t running = kt_state.current_source_seq;
    if (!is_collecting()) return profile.charge(running, 1);
    profile.enter(running);
    profile.charge(kCollectorSource, 1);
    profile.leave(running);
  });
}

void set_timer(suseconds_t microseconds) {
  const itimerval timer = {.it_interval = {0, microseconds}, .it_value = {0, microseconds}};
  if (setitimer(ITIMER_PROF, &timer, nullptr) != 0)
    gc::die("Cannot set the profiling timer: %s.", std::strerror(errno));
}

void start_timer() {
  struct sigaction action = {};
  action.sa_handler = on_timer;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  set_timer(kTickMicroseconds);
}

uint32_t calling_source_seq() {
  uint32_t source_seq = kUnknownSource;
  for_each_frame([&](const KtFrameLayout& frame) {
    source_seq = frame.source_seq;
    return false;
  });
  return source_seq;
}

void charge_caller(size_t ticks) {
  update([&](Profile& profile) { profile.charge(calling_source_seq(), ticks); });
}

// Applies `report` to each frame that compiled code has reported: all but the newest, which is calling the runtime.
template <void (Profile::*report)(uint32_t)>
void report_thread() {
  update([](Profile& profile) {
    bool is_newest = true;
    for_each_frame([&](const KtFrameLayout& frame) {
      if (!std::exchange(is_newest, false)) (profile.*report)(frame.source_seq);
      return true;
    });
  });
}

void stop() {
  is_running = false;
  if (kt_program.profile_kind == KT_PROFILE_TIME) set_timer(0);
}

// For a process that ends without running the program's own exit actions, as when memory runs out.
void write_unfinished_profile() {
  if (!is_running) return;
  stop();
  current->write("mlmon.out");
}

}  // namespace

void start_profiling(bool resumes_world) {
  if (kt_program.profile_kind == KT_PROFILE_NONE) return;
  if (first == nullptr) std::atexit(write_unfinished_profile);
  std::free(first);
  current = first = Profile::create();
  is_running = true;
  ProfilingHooks hooks;
  if (kt_program.profile_kind == KT_PROFILE_ALLOC) hooks.allocated = charge_caller;
  if (kt_program.profile_stack != 0) {
    hooks.leaving_thread = report_thread<&Profile::leave>;
    hooks.entered_thread = report_thread<&Profile::enter>;
    if (resumes_world) hooks.entered_thread();
  }
  set_profiling_hooks(hooks);
  if (kt_program.profile_kind == KT_PROFILE_TIME) start_timer();
}

void profile_int_inf_result(size_t bytes) {
  update([&](Profile& profile) { profile.charge(kt_state.current_source_seq, bytes); });
}

extern "C" {

void GC_profileEnter(KtState* /*state*/) {
  update([](Profile& profile) { profile.enter(calling_source_seq()); });
}

void GC_profileLeave(KtState* /*state*/) {
  update([](Profile& profile) { profile.leave(calling_source_seq()); });
}

void GC_profileInc(KtState* /*state*/, size_t ticks) { charge_caller(ticks); }

void* GC_profileMalloc(KtState* /*state*/) { return Profile::create(); }
void GC_profileFree(KtState* /*state*/, void* profile) {
  if (profile != first) std::free(profile);
}
void GC_profileWrite(KtState* /*state*/, void* profile, const char* path) {
  static_cast<Profile*>(profile)->write(path);
}
void GC_profileDone(KtState* /*state*/) { stop(); }
void* GC_getProfileCurrent(KtState* /*state*/) { return current; }
void GC_setProfileCurrent(KtState* /*state*/, void* profile) { current = static_cast<Profile*>(profile); }

}  // extern "C"
}  // namespace kiloton::runtime
