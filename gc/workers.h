// The collector's threads. Workers live for one phase of a collection, so `fork` never meets one.
#pragma once

#include <pthread.h>

namespace kiloton::gc {

// Returns false if the system refuses.
bool start_thread(pthread_t& thread, void* (*run)(void*), void* context);

// How many processors this process may use.
unsigned available_processors();

// Runs work(context) on this thread and on up to `count - 1` others, as many as the system allows, and waits for all.
void run_workers(unsigned count, void (*work)(void*), void* context);

template <typename Work>
void run_workers(unsigned count, Work work) {
  run_workers(
      count, [](void* context) { (*static_cast<Work*>(context))(); }, &work);
}

}  // namespace kiloton::gc
