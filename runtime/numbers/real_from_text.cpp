#include <fast_float/fast_float.h>

#include <clocale>
#include <cstdlib>
#include <cstring>

#include "runtime/numbers/real.h"

namespace kiloton::runtime {
namespace {

// fast_float only rounds to nearest, and refuses what overflows. The C library does the rest.
template <typename Real>
Real parse(const char* text, Rounding rounding, Real (*parse_in_locale)(const char*, char**, locale_t)) {
  const RoundingScope scope(rounding);
  Real value = 0;
  if (rounding == Rounding::Nearest &&
      fast_float::from_chars(text, text + std::strlen(text), value).ec == std::errc()) {
    return value;
  }
  // C code in the same process may have chosen a locale with a decimal comma.
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  value = parse_in_locale(text, nullptr, plain);
  freelocale(plain);
  return value;
}

}  // namespace

double Real64_strtor(const char* text, Rounding rounding) { return parse<double>(text, rounding, strtod_l); }

float Real32_strtor(const char* text, Rounding rounding) { return parse<float>(text, rounding, strtof_l); }

}  // namespace kiloton::runtime
