#include <array>
#include <cfenv>
#include <cstddef>

#include "runtime/numbers/real.h"

namespace kiloton::runtime {

int IEEEReal_getRoundingMode() { return std::fegetround(); }

// Real.round and its kin set the mode and restore it, nearly always to what it already is. Reading is far cheaper.
int IEEEReal_setRoundingMode(int mode) { return std::fegetround() == mode ? 0 : std::fesetround(mode); }

RoundingScope::RoundingScope(Rounding rounding) {
  constexpr std::array kModes = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  IEEEReal_setRoundingMode(kModes[static_cast<size_t>(rounding)]);
}

}  // namespace kiloton::runtime
