#include "gc/sizing.h"

#include <algorithm>
#include <utility>

namespace kiloton::gc {
namespace {

constexpr size_t kCacheSizedEden = kMiB;
constexpr size_t kTinyEden = 4 * kKiB;
constexpr size_t kLargestEden = 128 * kMiB;
constexpr size_t kLeastHeadroom = 18 * kMiB;
constexpr size_t kFinalizerAllowance = 48 * kMiB;
constexpr size_t kLargestCacheRoom = 18 * kMiB;
constexpr size_t kRoomPerClearedWeak = 256;

// Eden's size is judged by the bytes allocated for each byte that minor collections work on. It doubles when that falls
// below this, and halves when it is several times more.
constexpr size_t kWantedRatio = 32;
constexpr size_t kShrinkMargin = 6;

// Growth is judged after this many edens, and shrinking after that many.
constexpr size_t kGrowWindow = 2;
constexpr size_t kShrinkWindow = 16;

}  // namespace

Sizing::Sizing(const Options& options, size_t capacity, size_t physical)
    : is_fixed_(options.fixed_heap != 0),
      tight_beyond_(static_cast<size_t>(std::min(options.ram_slop, 1.0) * static_cast<double>(physical))) {
  const size_t wanted = options.nursery != 0 ? std::min(options.nursery, capacity / 8) : capacity / 64;
  eden_limit_ = round_down(std::max(wanted, kTinyEden), kWord);
  smallest_eden_ = options.nursery != 0 ? eden_limit_ : std::min(kCacheSizedEden, eden_limit_);
  eden_limit_ = std::clamp(kLargestEden, smallest_eden_, eden_limit_);
  eden_ = smallest_eden_;
  // Eden or the mark table in it, both survivor spaces, and what the last minor collection before a major one promotes.
  const size_t overhead = std::max(eden_limit_, capacity / 16) + eden_limit_ + 3 * eden_limit_ / kEdenPerSurvivors;
  ceiling_ = minus_or_zero(capacity, overhead);
  after_major(0);
}

size_t Sizing::largest_young_sequence() const { return std::min(eden_ / 4, kMiB); }

// Eden pays for a cache's room. With survivors and promotion, each byte of it counts more than twice in the peak.
size_t Sizing::largest_eden() const {
  if (doubted_live_ != 0) return smallest_eden_;  // so that little is added before the second look
  const size_t wanted = 16 * kMiB + recent_live_ / 8 - cache_room_ * 4 / 9;
  return std::clamp(round_down(wanted, kMiB), smallest_eden_, eden_limit_);
}

void Sizing::after_minor(const MinorOutcome& outcome) {
  recent_promotion_ = outcome.promoted;
  choose_ageing(outcome);
  choose_old_edens(outcome);
  // A block copy and a scan cost far less, byte for byte, than moving small objects.
  window_work_ += outcome.copied - outcome.plain + outcome.plain / 8 + outcome.root_bytes / 4;
  window_allocated_ += outcome.allocated;
  if (window_allocated_ >= kGrowWindow * eden_ - eden_ / 2 && window_work_ > window_allocated_ / kWantedRatio) {
    if (eden_ < largest_eden()) minors_without_ageing_ = 0;  // survivors will have longer in which to die
    eden_ = std::min(2 * eden_, largest_eden());
  } else if (window_allocated_ < kShrinkWindow * eden_) {
    return;
  } else if (kShrinkMargin * window_work_ < window_allocated_ / kWantedRatio) {
    eden_ = std::max(round_down(eden_ / 2, kWord), smallest_eden_);
  }
  window_work_ = window_allocated_ = 0;
}

// When most survivors survive again, ageing only copies them twice. Pause it, and try again later.
void Sizing::choose_ageing(const MinorOutcome& outcome) {
  constexpr unsigned kPause = 12;
  if (minors_without_ageing_ != 0) {
    --minors_without_ageing_;
  } else if (outcome.aged > eden_ / 32 && outcome.aged_again > outcome.aged / 4 * 3) {
    minors_without_ageing_ = kPause;
  }
}

// Only a real collection shows how much survives. Each one that finds little garbage earns a longer run without.
void Sizing::choose_old_edens(const MinorOutcome& outcome) {
  constexpr size_t kLeastSample = 7 * kMiB;
  constexpr size_t kLongestRun = 7;
  if (outcome.allocated < kLeastSample) return;
  const bool most_survived = outcome.copied - outcome.aged_again >= outcome.allocated / 10 * 7;
  old_edens_left_ = old_edens_in_a_row_ = most_survived ? std::min(2 * old_edens_in_a_row_ + 1, kLongestRun) : 0;
}

size_t Sizing::wanted_headroom(size_t mature, bool is_steady) const {
  const size_t room = (is_steady ? recent_live_ * 5 / 2 : recent_live_ * 7 / 3) + cache_room_ - mature;
  const size_t tight = std::max({minus_or_zero(tight_beyond_, mature), mature / 4, kLeastHeadroom});
  return std::min(kLeastHeadroom + room, tight);
}

// Finalizers that wait for each other go one link at each collection, so the doubt lasts while the live data falls.
void Sizing::judge_finalizers(size_t mature, bool has_finalizers) {
  const bool is_second_look = std::exchange(has_finalized_, false);
  if (is_second_look) recent_live_ = mature;
  confirmed_live_ = is_second_look ? mature : std::min(confirmed_live_, mature);
  const bool is_doubtful =
      is_second_look ? mature + mature / 64 < doubted_live_ : mature > 2 * confirmed_live_ + kFinalizerAllowance;
  doubted_live_ = has_finalizers && is_doubtful && !is_fixed_ ? mature : 0;
}

void Sizing::after_finalizers() {
  has_finalized_ = doubted_live_ != 0;
  if (has_finalized_) major_threshold_ = 0;
}

void Sizing::after_major(size_t mature, const WeakLosses& losses) {
  judge_finalizers(mature, losses.has_finalizers);
  // A heap that has stopped growing will use its room many times over.
  const bool is_steady = mature <= recent_live_ + recent_live_ / 8;
  // A program that needed more a while ago probably will again, and those pages are already paid for.
  recent_live_ = std::max(mature, std::min(recent_live_ - recent_live_ / 16, 4 * mature));
  cache_room_ = std::min(kRoomPerClearedWeak * losses.cleared, kLargestCacheRoom);
  major_threshold_ = is_fixed_ ? ceiling_ : std::min(mature + wanted_headroom(mature, is_steady), ceiling_);
  first_headroom_ = minus_or_zero(major_threshold_, mature);
  // With the young spaces and the side tables, this much must stay within three times the live data.
  const size_t most_resident = recent_live_ * 21 / 8 + kLeastHeadroom * 5 / 4;
  slack_ = std::min(
      {first_headroom_ / 4, (ceiling_ - major_threshold_) / 4, minus_or_zero(most_resident, major_threshold_)});
  eden_ = std::min(eden_, largest_eden());
  // Only a real minor collection renews this figure, so it must leave room for one.
  recent_promotion_ = std::min(recent_promotion_, first_headroom_ / 2);
}

bool Sizing::should_look_for_garbage(size_t resident, uint64_t allocated_since_major) const {
  constexpr size_t kWorthReturning = 48 * kMiB;
  return !is_fixed_ && resident >= kWorthReturning && allocated_since_major / patience_ >= resident;
}

void Sizing::after_looking(size_t resident_before, size_t resident_after) {
  constexpr size_t kMostPatience = 1024;
  patience_ = 2 * resident_after < resident_before ? kLeastPatience : std::min(2 * patience_, kMostPatience);
}

void Sizing::after_request(size_t bytes) {
  while (eden_ / 4 < bytes && eden_ < largest_eden()) eden_ = std::min(2 * eden_, largest_eden());
}

}  // namespace kiloton::gc
