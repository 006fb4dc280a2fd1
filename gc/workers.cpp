#include "gc/workers.h"

#include <sched.h>

#include <csignal>

#include "gc/address.h"
#include "gc/buffer.h"

namespace kiloton::gc {
namespace {

struct Job {
  void (*work)(void*);
  void* context;
};

void* run_job(void* argument) {
  const auto* job = static_cast<const Job*>(argument);
  job->work(job->context);
  return nullptr;
}

}  // namespace

// The program's signals must reach the program's thread, so the others start with all of them blocked.
bool start_thread(pthread_t& thread, void* (*run)(void*), void* context) {
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 * kKiB);
  const bool has_started = pthread_create(&thread, &attributes, run, context) == 0;
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  return has_started;
}

unsigned available_processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void run_workers(unsigned count, void (*work)(void*), void* context) {
  Job job{work, context};
  Buffer<pthread_t> threads;
  for (pthread_t thread{}; threads.size() + 1 < count && start_thread(thread, run_job, &job);) threads.push(thread);
  work(context);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

}  // namespace kiloton::gc
