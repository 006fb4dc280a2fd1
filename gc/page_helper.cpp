#include "gc/page_helper.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "gc/memory.h"
#include "gc/workers.h"

namespace kiloton::gc {

bool PageHelper::start(Request request) {
  if (!is_over_ && owner_ == getpid()) return false;
  stop();
  request_ = request;
  is_over_ = false;
  if (start_thread(thread_, serve, this)) owner_ = getpid();
  return owner_ != 0;
}

void PageHelper::stop() {
  is_over_ = true;
  if (owner_ != 0 && std::exchange(owner_, 0) == getpid()) pthread_join(thread_, nullptr);
}

// It starts at the far ends. Should the program catch up, the two then meet once, and not at every page.
void* PageHelper::serve(void* self) {
  PageHelper& helper = *static_cast<PageHelper*>(self);
  auto [rising, falling] = helper.request_;
  while (!helper.is_over_ && rising.size() + falling.size() != 0) {
    if (rising.size() > falling.size()) {
      const Address end = std::exchange(rising.end, std::max(round_down(rising.end - 1, kHugePage), rising.begin));
      populate_pages({rising.end, end});
    } else {
      const Address begin = std::exchange(falling.begin, std::min(round_up(falling.begin + 1, kHugePage), falling.end));
      populate_pages({begin, falling.begin});
    }
  }
  helper.is_over_ = true;
  return nullptr;
}

}  // namespace kiloton::gc
