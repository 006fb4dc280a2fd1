#pragma once

// How types, constants and strings are spelt in C.

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "ssa/text.h"

namespace kiloton::codegen_c {

using ssa::put;

/// Words and pointers are unsigned, so that arithmetic wraps.
std::string_view c_type(ssa::Type type, bool is_signed = false);
inline std::string_view c_type(ssa::CType type) { return c_type(type.type, type.is_signed); }

std::string literal(ssa::Type type, std::int64_t bits);

/// Convert between a value of `type` and the u64 in which results travel.
std::string to_word(ssa::Type type, std::string_view expression);
std::string from_word(ssa::Type type, std::string_view expression);

/// A string literal for any bytes. A long one spans several lines.
std::string string_literal(std::string_view bytes);

/// The start of `name`, with an underscore for each character that C does not allow in an identifier.
std::string identifier_part(std::string_view name);

}  // namespace kiloton::codegen_c
