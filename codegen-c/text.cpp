#include "codegen-c/text.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

namespace kiloton::codegen_c {

using namespace ssa;

std::string_view c_type(Type type, bool is_signed) {
  constexpr std::string_view kUnsigned[] = {"u8", "u16", "u32", "u64", "u64", "f32", "f64", "void"};
  constexpr std::string_view kSigned[] = {"i8", "i16", "i32", "i64", "i64", "f32", "f64", "void"};
  return (is_signed ? kSigned : kUnsigned)[static_cast<unsigned>(type)];
}

std::string literal(Type type, std::int64_t bits) {
  if (!is_real(type)) {
    if (bits < 0 && bits != INT64_MIN) return fmt::format("({}){}", c_type(type), bits);
    return fmt::format("{}{}", zero_extend(bits, type), bits_of(type) == 64 ? "ul" : "u");
  }
  const double real =
      type == Type::F32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (std::isfinite(real)) return fmt::format("({:a}{})", real, type == Type::F32 ? "f" : "");
  return from_word(type, fmt::format("{:#x}u", zero_extend(bits, type)));
}

std::string to_word(Type type, std::string_view expression) {
  return is_real(type) ? fmt::format("kt_bits_of_{}({})", c_type(type), expression) : std::string(expression);
}

std::string from_word(Type type, std::string_view expression) {
  return is_real(type) ? fmt::format("kt_{}_of_bits({})", c_type(type), expression) : std::string(expression);
}

std::string string_literal(std::string_view bytes) {
  constexpr std::size_t kLineLength = 100;
  std::string text = "\"";
  std::size_t line_start = 0;
  for (const char c : bytes) {
    if (text.size() - line_start > kLineLength) {
      text += "\"\n   \"";
      line_start = text.size();
    }
    text += escaped({&c, 1});
  }
  return text + '"';
}

std::string identifier_part(std::string_view name) {
  constexpr std::size_t kLongest = 48;
  std::string part(name.substr(0, kLongest));
  std::replace_if(
      part.begin(), part.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return part;
}

}  // namespace kiloton::codegen_c
