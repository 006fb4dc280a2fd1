// MLton.Rusage, MLton.Rlimit and MLton.Itimer.
#include <sys/resource.h>
#include <sys/time.h>

#include <cstdint>

#include "abi/state.h"
#include "runtime/control.h"

namespace kiloton::runtime {
namespace {

rusage self_usage;
rusage children_usage;
rusage gc_usage;
rlimit last_limit;

timeval from_microseconds(uint64_t microseconds) {
  constexpr uint64_t kPerSecond = 1'000'000;
  return {static_cast<time_t>(microseconds / kPerSecond), static_cast<suseconds_t>(microseconds % kPerSecond)};
}

}  // namespace

extern "C" {

void MLton_Rusage_getrusage(KtState* /*state*/) {
  const CollectorTime collecting = collector_time();
  gc_usage.ru_utime = from_microseconds(collecting.user_microseconds);
  gc_usage.ru_stime = from_microseconds(collecting.system_microseconds);
  getrusage(RUSAGE_SELF, &self_usage);
  getrusage(RUSAGE_CHILDREN, &children_usage);
}

time_t MLton_Rusage_self_utime_sec() { return self_usage.ru_utime.tv_sec; }
suseconds_t MLton_Rusage_self_utime_usec() { return self_usage.ru_utime.tv_usec; }
time_t MLton_Rusage_self_stime_sec() { return self_usage.ru_stime.tv_sec; }
suseconds_t MLton_Rusage_self_stime_usec() { return self_usage.ru_stime.tv_usec; }
time_t MLton_Rusage_children_utime_sec() { return children_usage.ru_utime.tv_sec; }
suseconds_t MLton_Rusage_children_utime_usec() { return children_usage.ru_utime.tv_usec; }
time_t MLton_Rusage_children_stime_sec() { return children_usage.ru_stime.tv_sec; }
suseconds_t MLton_Rusage_children_stime_usec() { return children_usage.ru_stime.tv_usec; }
time_t MLton_Rusage_gc_utime_sec() { return gc_usage.ru_utime.tv_sec; }
suseconds_t MLton_Rusage_gc_utime_usec() { return gc_usage.ru_utime.tv_usec; }
time_t MLton_Rusage_gc_stime_sec() { return gc_usage.ru_stime.tv_sec; }
suseconds_t MLton_Rusage_gc_stime_usec() { return gc_usage.ru_stime.tv_usec; }

int MLton_Rlimit_get(int resource) { return getrlimit(resource, &last_limit); }
rlim_t MLton_Rlimit_getHard() { return last_limit.rlim_max; }
rlim_t MLton_Rlimit_getSoft() { return last_limit.rlim_cur; }

int MLton_Rlimit_set(int resource, rlim_t hard, rlim_t soft) {
  const rlimit limit = {.rlim_cur = soft, .rlim_max = hard};
  return setrlimit(resource, &limit);
}

int MLton_Itimer_set(int which, time_t interval_seconds, suseconds_t interval_microseconds, time_t first_seconds,
                     suseconds_t first_microseconds) {
  const itimerval timer = {.it_interval = {interval_seconds, interval_microseconds},
                           .it_value = {first_seconds, first_microseconds}};
  return setitimer(which, &timer, nullptr);
}

}  // extern "C"
}  // namespace kiloton::runtime
