#pragma once

// A loop body that can run on several elements at once, described for a target that has vector instructions.

#include <optional>
#include <vector>

#include "ssa/module.h"

namespace kiloton::ssa {

struct Kernel {
  /// `left` and `right` number earlier steps. These differ from the scalar operation:
  ///   Param   argument `argument` in every lane
  ///   Copy    the same, but one more in each lane and trip
  ///   Load    from the object in `argument`, at the offset in the next one, going down if `imm` is negative
  ///   Store   of `left`, likewise, going up
  ///   Return  adds `left` to the result, which starts at zero
  /// A shift has its count in `imm`.
  struct Step {
    Op op;
    std::uint32_t left = kNone;
    std::uint32_t right = kNone;
    std::uint32_t argument = kNone;
    std::int64_t imm = 0;
  };

  Type lane = Type::None;
  std::vector<Step> steps;
  std::vector<Type> arguments = {Type::I64};  // The first is the bytes to cover, a positive multiple of kKernelBytes.
  bool has_result = false;
};

inline constexpr std::int64_t kKernelBytes = 32;

}  // namespace kiloton::ssa
