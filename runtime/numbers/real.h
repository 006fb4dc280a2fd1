// Conversions between reals and decimal digits, each correctly rounded in the direction asked for.
#pragma once

#include <cstdint>

namespace kiloton::runtime {

// The numbering of both is the Basis's.
enum class Rounding : int32_t { TowardZero, Nearest, Up, Down };
enum class DigitMode : int32_t { Shortest = 0, Significant = 2, AfterPoint = 3 };

extern "C" {

// The digits of a finite value's magnitude, with no trailing zero, such that it is 0.DIGITS times 10 to the `*point`.
// `rounding` applies to the magnitude. Zero gives "0", and what rounds to zero gives "". Valid until the next call.
const char* Real64_gdtoa(double value, DigitMode mode, int32_t count, Rounding rounding, int32_t* point);
const char* Real32_gdtoa(float value, DigitMode mode, int32_t count, Rounding rounding, int32_t* point);

double Real64_strtor(const char* text, Rounding rounding);
float Real32_strtor(const char* text, Rounding rounding);

// In terms of the FE_ constants.
int IEEEReal_getRoundingMode();
int IEEEReal_setRoundingMode(int mode);

}  // extern "C"

// Sets the processor's rounding mode for as long as it lives.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding);
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() { IEEEReal_setRoundingMode(saved_); }

 private:
  int saved_ = IEEEReal_getRoundingMode();
};

}  // namespace kiloton::runtime
