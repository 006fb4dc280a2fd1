#include "gc/large_space.h"

#include <algorithm>

#include "gc/memory.h"

namespace kiloton::gc {

LargeSpace::Block LargeSpace::allocate(size_t bytes, Address floor) {
  constexpr size_t kStartOffset = kFieldsOffset - KT_SEQUENCE_PREFIX;
  const size_t size = round_up(kStartOffset + bytes, kFieldsOffset);
  Address begin = take_from_hole(size);
  if (begin == 0) {
    if (size > minus_or_zero(extent_.begin, floor)) return {};
    begin = extent_.begin -= size;
  }
  const Address start = begin + kStartOffset;
  const Range dirty = {std::clamp(untouched_end_, start, start + bytes), start + bytes};
  untouched_end_ = std::min(untouched_end_, begin);
  blocks_.push({begin, begin + size});
  used_ += size;
  spare_ = minus_or_zero(spare_, minus_or_zero(begin + size, std::max(begin, spare_begin_)));
  store(begin, 0);
  return {start, dirty};
}

// First fit, after the holes that have become too small to be worth a look.
Address LargeSpace::take_from_hole(size_t size) {
  constexpr size_t kUseless = 16 * kKiB;
  while (next_hole_ < holes_.size() && holes_[next_hole_].size() < kUseless) ++next_hole_;
  for (Range& hole : std::span(holes_.begin() + next_hole_, holes_.end())) {
    if (hole.size() >= size) return hole.end -= size;
  }
  return 0;
}

void LargeSpace::sweep() {
  const auto is_dead = [](const Range& block) { return !is_marked(block.begin + kFieldsOffset); };
  blocks_.set_end(std::remove_if(blocks_.begin(), blocks_.end(), is_dead));
  std::sort(blocks_.begin(), blocks_.end(), [](const Range& a, const Range& b) { return a.begin > b.begin; });
  holes_.clear();
  next_hole_ = 0;
  used_ = 0;
  extent_.begin = extent_.end;
  for (const Range& block : blocks_) {
    store(block.begin, 0);
    if (block.end != extent_.begin) holes_.push({block.end, extent_.begin});
    extent_.begin = block.begin;
    used_ += block.size();
  }
}

void LargeSpace::trim(size_t kept, Address floor) {
  spare_ = 0;
  spare_begin_ = extent_.end;
  const auto keep_top_of = [&](Range free) {
    const size_t bytes = std::min(kept - spare_, free.size());
    spare_ += bytes;
    if (bytes != 0) spare_begin_ = free.end - bytes;
    return free.end - bytes;
  };
  for (const Range& hole : holes_) release_pages({hole.begin, keep_top_of(hole)});
  const Address touched = std::min(std::max(untouched_end_, floor), extent_.begin);
  const Address first_kept = round_down(keep_top_of({touched, extent_.begin}), kLargestPage);
  if (untouched_end_ < first_kept) {
    release_pages({std::max(round_down(untouched_end_, kLargestPage), floor), first_kept});
    untouched_end_ = first_kept;
  }
}

}  // namespace kiloton::gc
