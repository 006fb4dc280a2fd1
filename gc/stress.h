// The schedule of gc-stress. A chance is any heap check that follows an allocation, or an allocation by the runtime.
#pragma once

#include <utility>

#include "gc/address.h"
#include "gc/options.h"

namespace kiloton::gc {

// Fills freed memory with a word that is neither a header nor an address, so that a stale pointer fails loudly.
inline void poison(Range range) { std::memset(pointer_to(range.begin), 0xDC, range.size()); }

class Stress {
 public:
  explicit Stress(const Options& options) : interval_(options.stress), backs_off_(options.stress_backoff) {}

  [[nodiscard]] bool is_on() const { return interval_ != 0; }
  [[nodiscard]] uint64_t collections() const { return collections_; }

  [[nodiscard]] bool should_make_objects_old() const { return (collections_ + 1) % kCollectionsPerOldEden == 0; }
  [[nodiscard]] bool should_use_two_threads() const { return (collections_ + 1) % kCollectionsPerSecondThread == 0; }

  // Returns whether to collect. With backoff, the interval doubles after a fixed amount of collecting.
  bool take_chance(size_t heap_bytes) {
    if (++chances_ < interval_) return false;
    chances_ = 0;
    frames_are_due_ = ++collections_ % kCollectionsPerFrameMove == 0;
    work_ += heap_bytes + kWorkPerCollection;
    if (backs_off_ && work_ > kWorkPerInterval) {
      interval_ *= 2;
      work_ = 0;
    }
    return true;
  }

  // True once after some collections. The frames should then go to the heap and come back at another address.
  bool should_move_frames() { return std::exchange(frames_are_due_, false); }

 private:
  static constexpr uint64_t kCollectionsPerFrameMove = 5;
  static constexpr uint64_t kCollectionsPerOldEden = 23;
  static constexpr uint64_t kCollectionsPerSecondThread = 61;
  static constexpr size_t kWorkPerCollection = 4 * kKiB;
  static constexpr size_t kWorkPerInterval = 16 * kMiB;

  uint64_t interval_;
  bool backs_off_;
  bool frames_are_due_ = false;
  uint64_t chances_ = 0;
  uint64_t collections_ = 0;
  size_t work_ = 0;
};

}  // namespace kiloton::gc
