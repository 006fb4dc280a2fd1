#pragma once

#include <cstdint>
#include <span>

#include "machine/program.h"

namespace kiloton::fuzz {

/// The meaning of a primitive that touches no memory, on zero-extended bits, in the current rounding mode. It shares no
/// code with the compiler. Throws std::domain_error where the result is undefined, which a generator must not ask for.
std::uint64_t evaluate(const machine::Program& program, const machine::Primitive& primitive,
                       std::span<const std::uint64_t> arguments);

constexpr std::uint64_t low_bits(std::uint64_t word, unsigned bits) {
  return bits == 64 ? word : word & ((std::uint64_t{1} << bits) - 1);
}

}  // namespace kiloton::fuzz
