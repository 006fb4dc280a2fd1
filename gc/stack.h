// The stack on which the running thread's newest frames lie.
//
// Its oldest word is always the stack barrier. Minor collections put further barriers, called watermarks, in place of
// the return words of deep frames. While a watermark stands, the frames from it down have not run, so once they hold
// no young pointer it is settled, and minor collections stop there.
#pragma once

#include <algorithm>

#include "abi/program.h"
#include "gc/buffer.h"
#include "gc/frame_table.h"

namespace kiloton::gc {

// A run of frames up to this size is what a thread switch usually moves.
inline constexpr size_t kShortRun = 256;

// A short run goes in blocks from its end, so up to three words before it are copied too. Frames that have just run are
// read a word at a time, since a load that spans two stores waits until all stores have finished.
template <bool kHaveJustRun>
[[gnu::always_inline]] inline void copy_short_run(Address to, Range run) {
  constexpr size_t kBlock = 4 * kWord;
  to += run.size();
#pragma GCC unroll 8
  for (size_t back = kBlock; back <= kShortRun; back += kBlock) {
    if (run.size() <= back - kBlock) return;
    if constexpr (kHaveJustRun) {
      const auto word = [&](size_t index) { return *pointer_to<volatile Address>(run.end - back + kWord * index); };
      const auto copy_pair = [&](size_t index) {
        const Address pair [[gnu::vector_size(2 * kWord)]] = {word(index), word(index + 1)};
        std::memcpy(pointer_to(to - back + kWord * index), &pair, sizeof pair);
      };
      copy_pair(0);
      copy_pair(2);
    } else {
      std::memcpy(pointer_to(to - back), pointer_to(run.end - back), kBlock);
    }
  }
}

class Stack {
 public:
  Stack(Range memory, FrameTable& table);

  [[nodiscard]] static Address top() { return address_of(kt_state.stack_top); }
  [[nodiscard]] Range frames() const { return {top(), bottom_}; }

  void push_first_frame(Address return_word) const {
    kt_state.stack_top = pointer_to(bottom_ - kWord);
    store(top(), return_word);
  }

  // Replaces all frames with those of a segment. There must be no watermarks.
  void assign(Range run) const {
    kt_state.stack_top = pointer_to(bottom_ - run.size());
    kt_state.stack_changed = 1;
    run.size() <= kShortRun ? copy_short_run<false>(top(), run) : move_bytes(top(), run.begin, run.size());
  }

  // Drops all frames, so that the next return meets the barrier. There must be no watermarks.
  void clear() const { assign({}); }

  [[nodiscard]] bool has_watermarks() const { return !watermarks_.empty(); }
  void remove_newest_watermark();
  void remove_watermarks() {
    while (has_watermarks()) remove_newest_watermark();
  }

  // Calls visit(frame, layout), newest frame first, until it returns false.
  template <typename Visit>
  void walk(Visit&& visit) const {
    FrameReader reader(table_);
    size_t older_watermarks = watermarks_.size();
    for (Address frame = top(); frame < bottom_;) {
      const bool is_marked = older_watermarks != 0 && watermarks_[older_watermarks - 1].frame == frame;
      const KtFrameLayout& layout = reader.layout(is_marked ? watermarks_[--older_watermarks].word : load(frame));
      if (!visit(frame, layout)) return;
      frame += layout.size;
    }
  }

  // For a minor collection: visits each slot that may hold a young pointer, and calls `pause` after every few
  // kilobytes. Returns the bytes scanned. `ageing` says that what was in eden may stay young.
  template <typename Visit, typename Pause>
  size_t scan_unsettled(bool ageing, Visit&& visit, Pause&& pause) {
    const Address scanned_before = has_watermarks() ? watermarks_.back().frame : bottom_;
    while (watermarks_.size() > settled_) remove_newest_watermark();
    const Range run = {top(), has_watermarks() ? watermarks_.back().frame : bottom_};
    const size_t first_new = settled_;
    FrameReader reader(table_);
    for (Address frame = run.begin; frame < run.end;) {
      if (frame != run.begin) {
        watermarks_.push({frame, load(frame)});
        if (!ageing || frame >= scanned_before) ++settled_;
      }
      for (const Address stop = std::min(frame + kWatermarkSpacing, run.end); frame < stop;) {
        const KtFrameLayout& layout = reader.layout(load(frame));
        for_each_frame_slot(frame, layout, visit);
        frame += layout.size;
      }
      pause();
    }
    install_watermarks(first_new);
    return run.size();
  }

  // Where the frames that hold no young pointer begin.
  [[nodiscard]] Address settled_frames() const { return settled_ != 0 ? watermarks_[settled_ - 1].frame : bottom_; }

  void note_depth() {
    recent_depth_ = std::max(recent_depth_, frames().size());
    touched_depth_ = std::max(touched_depth_, frames().size());
  }

  // What may not be resident yet of the next `bytes` below the top.
  [[nodiscard]] Range untouched(size_t bytes) const {
    const Address end = bottom_ - touched_depth_;
    return {std::min(top() - std::min(bytes, top() - memory_.begin), end), end};
  }
  [[nodiscard]] size_t idle_bytes() const { return minus_or_zero(touched_depth_, frames().size()); }
  void note_touched(Range range) { touched_depth_ = bottom_ - range.begin; }

  // Releases the pages well beyond the greatest depth noted since the last call; when `tight`, all that are unused.
  void trim(bool tight);
  // For a deep stack on its way to the heap, which would otherwise take twice its size: what is newer than `frame` has
  // gone. No more than about `most_kept` stays resident.
  void release_beyond(Address frame, size_t most_kept) {
    const size_t kept = std::min(kAlwaysKept, most_kept);
    if (bottom_ - frame > kept && bottom_ - frame + kept / 4 < touched_depth_) keep_only(bottom_ - frame);
  }

 private:
  static constexpr size_t kWatermarkSpacing = 4 * kKiB;
  // A recursion that allocates nothing is never noted, so keep enough that a modest one need not fault again.
  static constexpr size_t kAlwaysKept = 16 * kMiB;

  void install_watermarks(size_t first);
  void keep_only(size_t depth);

  Range memory_;
  Address bottom_;
  FrameTable& table_;
  Buffer<KtWatermark> watermarks_;  // oldest first
  size_t settled_ = 0;
  size_t recent_depth_ = 0;
  size_t touched_depth_ = 0;
};

}  // namespace kiloton::gc
