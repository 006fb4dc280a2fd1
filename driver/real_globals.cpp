// MLton writes them on one line:  PRIVATE Real64 globalReal64[2] = {(Real64)(0.125E1), (Real64)(-INFINITY)};

#include "driver/real_globals.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "driver/error.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

template <typename Real, typename Bits>
std::uint64_t parse_bits(const std::string& text) {
  Real value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) {
    throw Error(fmt::format("cannot read '{}', which MLton wrote as the value of a real global", text));
  }
  return std::bit_cast<Bits>(value);
}

}  // namespace

std::vector<std::uint64_t> read_real_globals(std::string_view c_text, unsigned width) {
  const std::size_t definition = c_text.find(fmt::format("\nPRIVATE Real{0} globalReal{0}[", width));
  const std::size_t open = c_text.find('{', definition);
  if (open == c_text.npos) return {};
  std::vector<std::uint64_t> values;
  for (const std::string& word : split(c_text.substr(open, c_text.find('}', open) - open), "{(), \n")) {
    if (word.starts_with("Real")) continue;
    values.push_back(width == 32 ? parse_bits<float, std::uint32_t>(word) : parse_bits<double, std::uint64_t>(word));
  }
  return values;
}

}  // namespace kiloton::driver
