#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "machine/error.h"

namespace kiloton::machine::mir {

struct Token {
  enum class Kind : std::uint8_t { End, Word, QuotedName, String, Integer, Real, Mark };

  Kind kind = Kind::End;
  bool starts_line = true;
  std::string_view text;  // as written
  Position position;
};

/// A place in the text, and the token there. It is cheap to copy, which is how the reader looks ahead and comes back.
class Lexer {
 public:
  /// `source.text` must be set, and end its lines with \n alone.
  explicit Lexer(const Source& source);

  const Token& token() const { return token_; }
  Token take();
  Lexer after_token() const;

  /// For words and marks.
  bool at(std::string_view text) const { return token_.text == text; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Accepts only on the same line, for what may or may not continue a statement.
  bool continues_with(std::string_view text) { return !token_.starts_line && accept(text); }
  bool at_line_end() const { return token_.starts_line || at("}"); }
  void expect_line_end() const;
  /// The position of the next word among `words`, if it is one.
  std::optional<unsigned> accept_one_of(std::span<const std::string_view> words);

  bool at_name() const;
  std::string name(std::string_view role);
  std::string string();
  /// The bits of an integer token, or nothing if they are not within `width` as either a signed or an unsigned number.
  static std::optional<std::uint64_t> bits_of(std::string_view text, unsigned width);
  std::int64_t integer(std::int64_t low, std::int64_t high);
  std::uint32_t index(std::uint32_t limit = INT32_MAX) { return static_cast<std::uint32_t>(integer(0, limit - 1)); }

  /// Calls `item` for each element of a comma-separated list in `brackets`. The last may have a comma too.
  template <typename Item>
  void list(const Item& item, std::string_view brackets = "()") {
    expect(brackets.substr(0, 1));
    while (!accept(brackets.substr(1))) {
      item();
      if (!at(brackets.substr(1)) && !accept(",")) fail_expecting("`,` or `" + std::string(brackets.substr(1)) + "`");
    }
  }

  [[noreturn]] void fail(Position position, const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  void skip_space();
  Token::Kind scan();
  Token::Kind scan_number();
  void scan_quoted();
  std::string unquote(const Token& token) const;

  const Source* source_;
  const char* next_;  // the text's own terminator stops every scan
  const char* end_;
  const char* line_start_;
  std::uint32_t line_ = 1;
  Token token_;
  Position previous_end_;
};

}  // namespace kiloton::machine::mir
