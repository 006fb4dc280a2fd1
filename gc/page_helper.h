// Has another processor take the first touch of pages that a growing heap is about to need. The kernel clears each, and
// in a virtual machine the host may have to find it first, which can cost as much as the program's own work on it.
//
// Its thread makes only system calls and ends with its ranges. So the program may fork while it runs.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>

#include "gc/address.h"

namespace kiloton::gc {

class PageHelper {
 public:
  // Memory that fills upwards, and memory that fills downwards.
  struct Request {
    Range rising;
    Range falling;
  };

  PageHelper() = default;
  PageHelper(const PageHelper&) = delete;
  PageHelper& operator=(const PageHelper&) = delete;
  ~PageHelper() { stop(); }

  // Returns false, and does nothing, if the last request is still being served or no thread can be had.
  bool start(Request request);
  // Abandons what is left of the request.
  void stop();

 private:
  static void* serve(void* self);

  Request request_;
  pthread_t thread_{};
  pid_t owner_ = 0;  // the process that has the thread, if one does
  std::atomic<bool> is_over_ = true;
};

}  // namespace kiloton::gc
