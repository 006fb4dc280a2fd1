#include "machine/mir/lexer.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "machine/limits.h"
#include "machine/mir/words.h"

namespace kiloton::machine::mir {

Lexer::Lexer(const Source& source)
    : source_(&source), next_(source.text->data()), end_(next_ + source.text->size()), line_start_(next_) {
  take();
  token_.starts_line = true;
}

void Lexer::skip_space() {
  for (;; ++next_) {
    if (next_[0] == '/' && next_[1] == '/') next_ = std::find(next_, end_, '\n');
    if (*next_ == '\n') {
      ++line_;
      line_start_ = next_ + 1;
    } else if (*next_ != ' ' && *next_ != '\t' && *next_ != '\f') {
      return;
    }
  }
}

Token::Kind Lexer::scan_number() {
  const auto skip = [&](const auto& wanted) { next_ = std::find_if_not(next_, end_, wanted); };
  if (*next_ == '-') ++next_;
  const bool is_hex = next_[0] == '0' && next_[1] == 'x';
  skip(is_digit);
  const char* const integer_end = next_;
  if (!is_hex && next_[0] == '.' && is_digit(next_[1])) {
    ++next_;
    skip(is_digit);
  }
  if (!is_hex && (*next_ == 'e' || *next_ == 'E')) next_ += next_[1] == '-' || next_[1] == '+' ? 2 : 1;
  const bool is_real = next_ != integer_end;
  skip(continues_word);
  return is_real ? Token::Kind::Real : Token::Kind::Integer;
}

void Lexer::scan_quoted() {
  const char quote = *next_++;
  for (bool is_escaped = false; *next_ != quote || is_escaped; ++next_) {
    if (next_ == end_ || *next_ == '\n')
      fail(token_.position, fmt::format("this {} does not end on its line", quote == '"' ? "string" : "name"));
    is_escaped = !is_escaped && *next_ == '\\';
  }
  ++next_;
}

Token::Kind Lexer::scan() {
  const char first = *next_;
  if (next_ == end_) return Token::Kind::End;
  if (starts_word(first)) {
    next_ = std::find_if_not(next_, end_, continues_word);
    return Token::Kind::Word;
  }
  if (is_digit(first) && (at(".") || at("$"))) {  // no real is meant in x.0.1 or $8.0
    next_ = std::find_if_not(next_, end_, is_digit);
    return Token::Kind::Integer;
  }
  if (is_digit(first) || (first == '-' && is_digit(next_[1]))) return scan_number();
  if (first == '"' || first == '`') {
    scan_quoted();
    return first == '"' ? Token::Kind::String : Token::Kind::QuotedName;
  }
  if (first == '-' && next_[1] == '>') {
    next_ += 2;
  } else if (std::string_view("()[]{},:=.|@&$#*").find(first) != std::string_view::npos) {
    ++next_;
  } else if (first > ' ' && first <= '~') {
    fail(token_.position, fmt::format("unexpected character `{}`", first));
  } else {
    fail(token_.position,
         fmt::format("unexpected byte {:#04x}; outside comments, strings and backquotes the text is ASCII",
                     static_cast<unsigned char>(first)));
  }
  return Token::Kind::Mark;
}

Token Lexer::take() {
  const Token taken = token_;
  const auto here = [&] { return Position{line_, static_cast<std::uint32_t>(next_ - line_start_ + 1)}; };
  previous_end_ = here();
  skip_space();
  const char* const start = next_;
  token_.position = here();
  token_.kind = scan();
  token_.text = {start, next_};
  token_.starts_line = line_ != previous_end_.line || at(Token::Kind::End);
  if (token_.text.size() > kMaxNameBytes && !at(Token::Kind::String) && !at(Token::Kind::QuotedName)) {
    fail(token_.position, fmt::format("a name or a number is longer than {} bytes", kMaxNameBytes));
  }
  return taken;
}

Lexer Lexer::after_token() const {
  Lexer ahead = *this;
  ahead.take();
  return ahead;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("`{}`", text));
}

void Lexer::expect_line_end() const {
  if (!at_line_end()) fail_expecting("the end of the line");
}

std::optional<unsigned> Lexer::accept_one_of(std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), token_.text);
  if (found == words.end() || !at(Token::Kind::Word)) return std::nullopt;
  take();
  return found - words.begin();
}

bool Lexer::at_name() const {
  return at(Token::Kind::QuotedName) || (at(Token::Kind::Word) && !is_keyword(token_.text));
}

std::string Lexer::name(std::string_view role) {
  if (!at_name()) fail_expecting(role);
  const Token token = take();
  std::string text = token.kind == Token::Kind::Word ? std::string(token.text) : unquote(token);
  if (text.size() > kMaxNameBytes) fail(token.position, fmt::format("a name is longer than {} bytes", kMaxNameBytes));
  return text;
}

std::string Lexer::string() {
  if (!at(Token::Kind::String)) fail_expecting("a string");
  return unquote(take());
}

std::string Lexer::unquote(const Token& token) const {
  constexpr std::string_view kLetters = "ntr0\\\"`";
  constexpr std::string_view kMeanings("\n\t\r\0\\\"`", kLetters.size());
  const std::string_view inside = token.text.substr(1, token.text.size() - 2);
  std::string text;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    if (inside[i] != '\\') {
      text += inside[i];
    } else if (const std::size_t letter = kLetters.find(inside[++i]); letter != std::string_view::npos) {
      text += kMeanings[letter];
    } else {
      const std::string_view digits = inside.substr(i + 1, 2);
      unsigned char byte = 0;
      if (inside[i] != 'x' || digits.size() != 2 ||
          std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
        fail({token.position.line, static_cast<std::uint32_t>(token.position.column + i)}, "unknown escape");
      }
      text += static_cast<char>(byte);
      i += digits.size();
    }
  }
  return text;
}

std::optional<std::uint64_t> Lexer::bits_of(std::string_view text, unsigned width) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const bool is_hex = text.starts_with("0x");
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), magnitude, is_hex ? 16 : 10);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  if (!is_negative || magnitude == 0)
    return std::bit_width(magnitude) <= width ? std::optional(magnitude) : std::nullopt;
  return std::bit_width(magnitude - 1) < width ? std::optional(-magnitude) : std::nullopt;
}

std::int64_t Lexer::integer(std::int64_t low, std::int64_t high) {
  constexpr unsigned kWidth = 40;  // so that the sign survives
  const std::optional<std::uint64_t> bits = at(Token::Kind::Integer) ? bits_of(token_.text, kWidth) : std::nullopt;
  if (!bits || static_cast<std::int64_t>(*bits) < low || static_cast<std::int64_t>(*bits) > high) {
    fail_expecting(fmt::format("a number from {} to {}", low, high));
  }
  take();
  return static_cast<std::int64_t>(*bits);
}

void Lexer::fail(Position position, const std::string& cause) const { throw Error(*source_, position, cause); }

void Lexer::fail_expecting(std::string_view expected) const {
  constexpr std::size_t kShown = 40;
  if (at(Token::Kind::End)) fail(previous_end_, fmt::format("the file is cut short: expected {}", expected));
  fail(token_.position, fmt::format("expected {}, found `{}`", expected, token_.text.substr(0, kShown)));
}

}  // namespace kiloton::machine::mir
