#include "machine/dump/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "machine/limits.h"

namespace kiloton::machine {
namespace {

constexpr std::size_t kLookAhead = 4 * std::size_t{kMaxNameBytes};
constexpr std::size_t kWindow = 16 * kLookAhead;
/// Lets a comparison with a keyword run past the last byte.
constexpr std::size_t kPadding = 128;

constexpr std::array<bool, 256> kEndsWord = [] {
  std::array<bool, 256> ends{};
  for (unsigned c = 0; c <= ' '; ++c) ends[c] = true;
  for (const unsigned char c : std::string_view("()[]{},")) ends[c] = true;
  return ends;
}();

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

Scanner::Scanner(const Source& source)
    : source_(source),
      input_(source),
      window_(kWindow + kPadding),
      next_(window_.data()),
      end_(next_),
      refill_mark_(next_) {
  refill();
  line_start_ = static_cast<std::ptrdiff_t>(inspect_start(source, {next_, static_cast<std::size_t>(end_ - next_)}));
  next_ += line_start_;
}

void Scanner::refill() {
  const auto kept = static_cast<std::size_t>(end_ - next_);
  line_start_ -= next_ - window_.data();
  window_offset_ = offset();
  std::memmove(window_.data(), next_, kept);
  const std::size_t size = kept + input_.read(window_.data() + kept, kWindow - kept);
  window_[size] = '\0';
  next_ = window_.data();
  end_ = next_ + size;
  refill_mark_ = size == kWindow ? end_ - kLookAhead : end_;
}

void Scanner::skip_space() {
  for (;; ++next_) {
    while (*next_ == ' ') ++next_;
    if (next_ > refill_mark_) refill();
    if (*next_ == '\n') {
      ++line_;
      line_start_ = next_ + 1 - window_.data();
    } else if (*next_ != ' ' && *next_ != '\t' && *next_ != '\r') {
      return;
    }
  }
}

void Scanner::skip(std::size_t bytes) {
  const std::string_view text(next_, bytes);
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    ++line_;
    line_start_ = next_ + at + 1 - window_.data();
  }
  next_ += bytes;
}

void Scanner::expect_each(std::string_view tokens) {
  while (!tokens.empty()) {
    const std::string_view token = tokens.substr(0, tokens.find(' '));
    if (!accept(token)) fail_expecting(token, true);
    tokens.remove_prefix(std::min(token.size() + 1, tokens.size()));
  }
}

std::string_view Scanner::word() {
  peek();
  const char* const start = next_;
  const char* end = start;
  while (!kEndsWord[static_cast<unsigned char>(*end)]) ++end;
  next_ = end;
  const std::string_view text(start, end - start);
  if (text.size() > kMaxNameBytes) fail(text, fmt::format("a name is longer than {} bytes", kMaxNameBytes));
  return text;
}

std::int64_t Scanner::integer(std::int64_t low, std::int64_t high) {
  constexpr std::ptrdiff_t kMaxLength = 18;  // cannot overflow
  const bool negative = peek() == '~';
  const char* const start = next_;
  const char* end = start + (negative ? 1 : 0);
  if (!is_digit(*end)) fail_expecting("a number");
  std::int64_t value = 0;
  for (; is_digit(*end) && end - start < kMaxLength; ++end) value = 10 * value + (*end - '0');
  if (negative) value = -value;
  if (value < low || value > high || is_digit(*end)) fail_expecting(fmt::format("a number from {} to {}", low, high));
  next_ = end;
  return value;
}

bool Scanner::boolean() {
  if (accept("true")) return true;
  if (!accept("false")) fail_expecting("`true` or `false`");
  return false;
}

bool Scanner::some() {
  if (accept("Some")) return true;
  if (!accept("None")) fail_expecting("`Some` or `None`");
  return false;
}

char Scanner::take() {
  if (next_ > refill_mark_) refill();
  if (next_ == end_) fail_expecting("more text");
  const char c = *next_;
  skip(1);
  return c;
}

char Scanner::escaped() {
  constexpr std::string_view kLetters = "abtnvfr\\\"";
  constexpr std::string_view kMeanings = "\a\b\t\n\v\f\r\\\"";
  const Position start = position_of(next_ - 1);
  const char first = take();
  if (const std::size_t at = kLetters.find(first); at != std::string_view::npos) return kMeanings[at];
  if (first == '^') return static_cast<char>(take() - '@');
  const char second = take();
  const char third = take();
  const int code = 100 * (first - '0') + 10 * (second - '0') + (third - '0');
  if (!is_digit(first) || !is_digit(second) || !is_digit(third) || code > 255)
    fail(start, "unknown escape in a string");
  return static_cast<char>(code);
}

std::string Scanner::string() {
  const Position start = position();
  expect("\"");
  std::string text;
  for (char c = take(); c != '"'; c = take()) {
    if (c == '\n') fail(start, "the string does not end on its line");
    text += c == '\\' ? escaped() : c;
  }
  return text;
}

std::string Scanner::text_until(std::string_view end) {
  std::string text;
  while (!text.ends_with(end)) text += take();
  text.resize(text.size() - end.size());
  return text;
}

void Scanner::fail(Position position, const std::string& cause) const {
  const bool is_in_unended_line =
      refill_mark_ == end_ && position.line == line_ && std::find(next_, end_, '\n') == end_;
  throw Error(source_, position, is_in_unended_line ? cause + "; is the dump cut short?" : cause);
}

void Scanner::fail(std::string_view word, const std::string& cause) const { fail(position_of(word.data()), cause); }

void Scanner::reject(std::string_view word, std::string_view expected) {
  next_ = word.data();
  fail_expecting(expected);
}

void Scanner::fail_expecting(std::string_view expected, bool quote) {
  constexpr std::size_t kShown = 40;
  const Position at = position();
  const std::string wanted = quote ? fmt::format("`{}`", expected) : std::string(expected);
  const std::string_view rest = ahead();
  if (rest.empty()) fail(at, fmt::format("expected {}, found the end of the file", wanted));
  const std::string_view found = word();
  fail(at, fmt::format("expected {}, found `{}`", wanted, found.empty() ? rest.substr(0, 1) : found.substr(0, kShown)));
}

}  // namespace kiloton::machine
