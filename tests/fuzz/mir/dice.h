#pragma once

#include <cstdint>
#include <initializer_list>
#include <set>
#include <utility>
#include <vector>

namespace kiloton::fuzz {

/// Seeded choices. A part of a program draws from a stream of its own, so the rest stays the same when it is left out.
class Dice {
 public:
  explicit Dice(std::set<std::uint64_t> omitted) : omitted_(std::move(omitted)) {}

  /// SplitMix64: unlike the standard distributions, it gives the same numbers with every library.
  std::uint64_t word() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30U) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27U) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31U;
  }

  unsigned below(std::uint64_t bound) { return static_cast<unsigned>(word() % bound); }
  bool chance(unsigned percent) { return below(100) < percent; }

  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  template <typename Make>
  void with_seed(std::uint64_t seed, const Make& make) {
    const std::uint64_t outer = std::exchange(state_, seed);
    make();
    state_ = outer;
  }

  /// Makes a part that a shrinker may leave out.
  template <typename Make>
  void part(const Make& make) {
    const std::uint64_t id = word();
    if (omitted_.contains(id)) return;
    parts_.push_back(id);
    with_seed(id, make);
  }

  const std::vector<std::uint64_t>& parts() const { return parts_; }

 private:
  std::uint64_t state_ = 0;
  std::set<std::uint64_t> omitted_;
  std::vector<std::uint64_t> parts_;
};

}  // namespace kiloton::fuzz
