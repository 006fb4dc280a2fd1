// How large the spaces are, and when the next major collection is due. It sees only numbers.
#pragma once

#include <algorithm>

#include "gc/address.h"
#include "gc/options.h"

namespace kiloton::gc {

struct MinorOutcome {
  size_t allocated = 0;  // in eden
  size_t copied = 0;     // from eden and from the survivors
  size_t promoted = 0;
  size_t aged = 0;        // the survivors at the start
  size_t aged_again = 0;  // how much of them was still live
  size_t plain = 0;       // the part of `copied` that is sequences with no pointers
  size_t root_bytes = 0;  // frames and static slots scanned
  size_t remembered_slots = 0;
  size_t weaks_promoted = 0;
  size_t weaks_cleared = 0;
};

// What the weak pointers that a major collection cleared mean for the next.
struct WeakLosses {
  // A cache must make these entries again, which costs more than the collection did. So they earn more room.
  size_t cleared = 0;
  bool has_finalizers = false;
};

class Sizing {
 public:
  Sizing(const Options& options, size_t capacity, size_t physical);

  [[nodiscard]] size_t eden() const { return eden_; }
  [[nodiscard]] size_t largest_eden() const;
  // How much a minor collection may keep young. The rest is promoted.
  [[nodiscard]] size_t survivors() const { return minors_without_ageing_ == 0 ? eden_ / kEdenPerSurvivors : 0; }
  // Whether nearly all that is made now is expected to last, so that the next eden had best be part of the old space.
  [[nodiscard]] bool should_make_objects_old() const { return old_edens_left_ != 0; }
  // Whether so much is being promoted that weak pointers can wait for the next major collection.
  [[nodiscard]] bool expects_a_major_soon() const { return recent_promotion_ >= kMiB; }
  // Whether so much is being promoted that two threads save more than ageing would.
  [[nodiscard]] bool is_worth_two_threads(size_t young) const {
    return std::min(recent_promotion_, young) >= std::clamp(eden_ / 4, kMiB, 4 * kMiB);
  }
  [[nodiscard]] size_t recent_promotion() const { return recent_promotion_; }
  // Sequences above this size go to the large space.
  [[nodiscard]] size_t largest_young_sequence() const;

  // These count mature bytes: old objects, large objects and the stack.
  [[nodiscard]] size_t major_threshold() const { return major_threshold_; }
  // Pages that the stack has left count too, but never so much that collections come far sooner.
  [[nodiscard]] size_t headroom(size_t mature, size_t idle_stack) const {
    return minus_or_zero(major_threshold_, mature + std::min(idle_stack, first_headroom_ / 4));
  }
  // Pages beyond the threshold that may stay resident, since it varies from one major collection to the next.
  [[nodiscard]] size_t slack() const { return slack_; }
  // A heap that no longer grows may have shrunk, which only a major collection can show.
  [[nodiscard]] bool should_look_for_garbage(size_t resident, uint64_t allocated_since_major) const;
  void after_looking(size_t resident_before, size_t resident_after);
  [[nodiscard]] size_t ceiling() const { return ceiling_; }
  // Whether a program could go on with this much, without collecting all the time.
  [[nodiscard]] bool fits(size_t mature) const { return mature <= ceiling_ - ceiling_ / 64; }

  void after_minor(const MinorOutcome& outcome);
  void after_old_eden() { old_edens_left_ = minus_or_zero(old_edens_left_, 1); }
  void after_major(size_t mature, const WeakLosses& losses = {});
  // What finalizers are about to drop looks live, and room given for it fills with more, so the heap would never stop
  // growing. If the live data has doubled since it was last confirmed, this makes a major collection due.
  void after_finalizers();
  [[nodiscard]] bool has_finalized() const { return has_finalized_; }
  // The program wants this many contiguous young bytes, and will probably want them again.
  void after_request(size_t bytes);
  void shrink_eden() { eden_ = smallest_eden_; }

 private:
  static constexpr size_t kEdenPerSurvivors = 4;
  static constexpr size_t kLeastPatience = 32;

  [[nodiscard]] size_t wanted_headroom(size_t mature, bool is_steady) const;
  void judge_finalizers(size_t mature, bool has_finalizers);
  void choose_ageing(const MinorOutcome& outcome);
  void choose_old_edens(const MinorOutcome& outcome);

  bool is_fixed_;
  size_t tight_beyond_;
  size_t smallest_eden_;
  size_t eden_limit_;
  size_t ceiling_;
  size_t eden_;
  size_t recent_live_ = 0;
  size_t major_threshold_ = 0;
  size_t first_headroom_ = 0;  // just after the last major collection
  size_t cache_room_ = 0;      // the part of that which cleared weaks have earned
  size_t slack_ = 0;
  size_t confirmed_live_ = 0;   // with nothing that waited for a finalizer
  size_t doubted_live_ = 0;     // 0 if the last major collection is trusted
  bool has_finalized_ = false;  // since that doubt arose
  size_t window_allocated_ = 0;
  size_t window_work_ = 0;
  unsigned minors_without_ageing_ = 0;
  size_t old_edens_in_a_row_ = 0;
  size_t old_edens_left_ = 0;
  size_t recent_promotion_ = 0;
  size_t patience_ = kLeastPatience;  // bytes allocated for each resident one, before a look for garbage
};

}  // namespace kiloton::gc
