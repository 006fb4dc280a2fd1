#pragma once

// The tokens of a dump, read through a window that moves along the file. After peek(), the window holds the whole of
// the next token, unless that is a string, and a zero byte follows the window's last.

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "machine/input.h"

namespace kiloton::machine {

class Scanner {
 public:
  explicit Scanner(const Source& source);

  /// Skips white space. Zero at the end of the file.
  char peek() {
    if (*next_ == ' ') ++next_;
    if (static_cast<unsigned char>(*next_) <= ' ' || next_ > refill_mark_) skip_space();
    return *next_;
  }
  bool at_end() { return peek() == '\0' && next_ == end_; }

  bool accept(char c) {
    if (peek() != c) return false;
    ++next_;
    return true;
  }
  bool accept(std::string_view text) {
    peek();
    if (std::memcmp(next_, text.data(), text.size()) != 0) return false;
    next_ += text.size();
    return true;
  }
  /// Each space in `tokens` stands for any white space.
  void expect(std::string_view tokens) {
    if (!accept(tokens)) expect_each(tokens);
  }

  /// The text up to white space or one of `()[]{},`. It lasts until the next call.
  std::string_view word();
  std::int64_t integer(std::int64_t low, std::int64_t high);
  std::uint32_t index(std::uint32_t limit = INT32_MAX) { return static_cast<std::uint32_t>(integer(0, limit - 1)); }
  bool boolean();
  /// Reads `Some` or `None`.
  bool some();
  std::string string();
  /// Raw text up to and without `end`, which is also consumed.
  std::string text_until(std::string_view end);

  /// Calls `item` for each element of a comma-separated list in `brackets`.
  template <typename Item>
  void list(const Item& item, std::string_view brackets = "()") {
    if (!accept(brackets[0])) fail_expecting(brackets.substr(0, 1), true);
    if (accept(brackets[1])) return;
    do {
      item();
    } while (accept(','));
    if (!accept(brackets[1])) fail_expecting(brackets.substr(1), true);
  }

  /// What the window holds from the next token on, for a reader that knows some text by sight.
  std::string_view ahead() {
    peek();
    return {next_, static_cast<std::size_t>(end_ - next_)};
  }
  /// Passes over the first bytes of ahead(), which may hold line ends.
  void skip(std::size_t bytes);

  Position position() {
    peek();
    return position_of(next_);
  }
  /// Of a byte in the latest word.
  Position position_of(const char* byte) const {
    return {line_, static_cast<std::uint32_t>(byte - window_.data() - line_start_ + 1)};
  }
  /// The number of bytes consumed.
  std::uint64_t offset() const { return window_offset_ + (next_ - window_.data()); }
  [[noreturn]] void fail(Position position, const std::string& cause) const;
  /// At the start of a word that was just read.
  [[noreturn]] void fail(std::string_view word, const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected, bool quote = false);
  [[noreturn]] void reject(std::string_view word, std::string_view expected);

 private:
  void skip_space();
  void expect_each(std::string_view tokens);
  void refill();
  char take();
  char escaped();

  const Source& source_;
  Input input_;
  std::vector<char> window_;
  const char* next_;
  const char* end_;
  const char* refill_mark_;
  std::uint64_t window_offset_ = 0;
  std::uint32_t line_ = 1;
  std::ptrdiff_t line_start_ = 0;  // from the start of the window, so perhaps negative
};

}  // namespace kiloton::machine
