#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "machine/types.h"

namespace kiloton::machine {

/// Nothing, unless all of `text` is a number within range.
template <typename Number, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The bits of a kReal32 or a kReal64, rounded once.
inline std::optional<std::uint64_t> parse_real(std::string_view text, TypeId type) {
  if (type == kReal64) {
    const auto real = parse_number<double>(text);
    return real ? std::optional(std::bit_cast<std::uint64_t>(*real)) : std::nullopt;
  }
  const auto real = parse_number<float>(text);
  return real ? std::optional<std::uint64_t>(std::bit_cast<std::uint32_t>(*real)) : std::nullopt;
}

}  // namespace kiloton::machine
