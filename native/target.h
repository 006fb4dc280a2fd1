#pragma once

// What the generic code knows of a processor. Selection has its own hooks, in native/select.h.

#include <array>
#include <span>

#include "native/code.h"

namespace kiloton::native {

/// Indexed by whether a type is real.
template <typename T>
using ByClass = std::array<T, 2>;

/// Each value takes the next register of its class. The rest take the next words of the argument area, from which a C
/// call copies them to the stack.
struct Convention {
  ByClass<std::span<const Reg>> arguments;
  ByClass<std::span<const Reg>> results;
  RegSet clobbers;
};

struct Target {
  ByClass<RegSet> allocatable;  // lower numbers are preferred
  Reg frontier;
  Reg cycle_scratch;  // not allocatable, and able to hold any value
  Reg c_address;      // of an indirect C call
  Convention ml;
  Convention c;
};

/// Hands out the places of a convention in turn.
class Places {
 public:
  explicit Places(const ByClass<std::span<const Reg>>& registers) : registers_(registers) {}

  /// kNoReg if the value goes in word `area_words() - 1` of the area.
  Reg next(Type type) {
    const bool real = is_real(type);
    if (taken_[real] < registers_[real].size()) return registers_[real][taken_[real]++];
    ++area_words_;
    return kNoReg;
  }
  std::int32_t area_words() const { return area_words_; }
  std::size_t real_registers() const { return taken_[1]; }

 private:
  ByClass<std::span<const Reg>> registers_;
  ByClass<std::size_t> taken_ = {0, 0};
  std::int32_t area_words_ = 0;
};

}  // namespace kiloton::native
