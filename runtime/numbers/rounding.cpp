#include <array>
#include <cfenv>
#include <cstddef>

#include "runtime/numbers/real.h"

namespace kiloton::runtime {

// Reading the control register stalls the processor. Only rounding to nearest loses a tiny amount in both directions.
int IEEEReal_getRoundingMode() {
  static const volatile float kTiny = 0x1p-100F;
  const float tiny = kTiny;
  return 1 + tiny == 1 - tiny ? FE_TONEAREST : std::fegetround();
}

// Real.round and its kin set the mode and restore it, nearly always to what it already is.
int IEEEReal_setRoundingMode(int mode) { return IEEEReal_getRoundingMode() == mode ? 0 : std::fesetround(mode); }

RoundingScope::RoundingScope(Rounding rounding) {
  constexpr std::array kModes = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  IEEEReal_setRoundingMode(kModes[static_cast<size_t>(rounding)]);
}

}  // namespace kiloton::runtime
