#include "gc/stack.h"

#include "gc/memory.h"

namespace kiloton::gc {

Stack::Stack(Range memory, FrameTable& table) : memory_(memory), bottom_(memory.end - 8 * kWord), table_(table) {
  store(bottom_, address_of(kt_program.stack_barrier));
  kt_state.stack_top = pointer_to(bottom_);
}

void Stack::remove_newest_watermark() {
  const KtWatermark watermark = watermarks_.pop();
  kt_state.watermarks_end = watermarks_.end();
  store(watermark.frame, watermark.word);
  settled_ = std::min(settled_, watermarks_.size());
  kt_state.stack_changed = 1;
}

// The watermarks from `first` on were found newest first.
void Stack::install_watermarks(size_t first) {
  std::reverse(watermarks_.begin() + first, watermarks_.end());
  kt_state.watermarks_end = watermarks_.end();
  for (size_t index = first; index < watermarks_.size(); ++index) {
    store(watermarks_[index].frame, address_of(kt_program.watermark));
    kt_state.stack_changed = 1;
  }
}

void Stack::keep_only(size_t depth) {
  release_pages({memory_.begin, bottom_ - std::min(depth, bottom_ - memory_.begin)});
  touched_depth_ = std::min(touched_depth_, depth);
}

void Stack::trim(bool tight) {
  constexpr size_t kMargin = 64 * kKiB;
  keep_only(tight ? frames().size() + kMargin : 2 * std::max(recent_depth_, frames().size()) + kAlwaysKept);
  recent_depth_ = 0;
}

}  // namespace kiloton::gc
