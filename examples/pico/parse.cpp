#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <utility>

#include "pico.h"

namespace pico {
namespace {

using Kind = Expr::Kind;

constexpr int kMaxDepth = 1000;
constexpr std::string_view kKeywords = " case catch data else end fn fun if in let of raise then try ";
/// From the loosest to the tightest.
constexpr std::array<std::string_view, 3> kOperators = {" < == ", " + - ", " * / % "};

bool is_among(std::string_view words, const std::string& word) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

bool is_name_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

class Parser {
 public:
  explicit Parser(const kiloton::machine::Source& source) : source_(source), rest_(*source.text) { advance(); }

  Module module() {
    Module result;
    while (!token_.empty()) {
      if (accept("data")) {
        do {
          result.constructors.push_back(pattern());
        } while (accept("|"));
      } else {
        expect("fun");
        Expr function{Kind::Lambda, position_, name(), names()};
        expect("=");
        function.parts.push_back(sequence());
        result.functions.push_back(std::move(function));
      }
    }
    return result;
  }

 private:
  void skip(std::size_t count) {
    for (const char c : rest_.substr(0, count))
      position_ = c == '\n' ? Position{position_.line + 1, 1} : Position{position_.line, position_.column + 1};
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  /// Moves to the next token, and returns the one before.
  std::string advance() {
    skip(token_.size());
    for (skip(rest_.find_first_not_of(" \t\r\n")); rest_.starts_with('#'); skip(rest_.find_first_not_of(" \t\r\n")))
      skip(rest_.find('\n'));
    std::size_t length = std::find_if_not(rest_.begin(), rest_.end(), is_name_character) - rest_.begin();
    if (length == 0) length = rest_.starts_with("=>") || rest_.starts_with("==") ? 2 : 1;
    return std::exchange(token_, rest_.substr(0, length));
  }

  [[noreturn]] void fail(const std::string& expected) const {
    throw kiloton::machine::Error(
        source_, position_,
        "expected " + expected + ", found " + (token_.empty() ? "the end of the file" : '`' + token_ + '`'));
  }

  bool accept(std::string_view token) { return token_ == token && !advance().empty(); }

  void expect(const std::string& token) {
    if (!accept(token)) fail('`' + token + '`');
  }

  bool at_number() const { return !token_.empty() && token_.find_first_not_of("0123456789") == std::string::npos; }

  std::string name() {
    if (token_.empty() || !is_name_character(token_[0]) || at_number() || is_among(kKeywords, token_)) fail("a name");
    return advance();
  }

  template <typename Item>
  void list(const Item& item) {
    for (bool is_first = true; !accept(")"); is_first = false) {
      if (!is_first) expect(",");
      item();
    }
  }

  std::vector<std::string> names() {
    std::vector<std::string> all;
    expect("(");
    list([&] { all.push_back(name()); });
    return all;
  }

  Expr pattern() { return {Kind::Arm, position_, name(), token_ == "(" ? names() : std::vector<std::string>{}}; }

  /// The compiler recurses as deep as the tree, so every level of it is counted here.
  void descend() {
    if (++depth_ > kMaxDepth) fail("less nesting");
  }

  /// `a; b` is `let _ = a in b`.
  Expr sequence() {
    const int depth = depth_;
    descend();
    Expr first = binary(0);
    if (accept(";")) first = with({Kind::Let, first.position, {}, {"_"}}, std::move(first), sequence());
    depth_ = depth;
    return first;
  }

  template <typename... Parts>
  static Expr with(Expr node, Parts&&... parts) {
    (node.parts.push_back(std::forward<Parts>(parts)), ...);
    return node;
  }

  Expr binary(std::size_t level) {
    if (level == kOperators.size()) return call();
    Expr left = binary(level + 1);
    while (is_among(kOperators[level], token_)) {
      descend();
      Expr node{Kind::Binary, position_, advance()};
      left = with(std::move(node), std::move(left), binary(level + 1));
    }
    return left;
  }

  Expr call() {
    Expr result = atom();
    while (accept("(")) {
      descend();
      result = with({Kind::Call, result.position}, std::move(result));
      list([&] { result.parts.push_back(sequence()); });
    }
    return result;
  }

  /// Reads `token`, if there is one, and then a part.
  void part(Expr& node, const std::string& token = {}) {
    if (!token.empty()) expect(token);
    node.parts.push_back(sequence());
  }

  Expr atom() {
    Expr node{Kind::Number, position_};
    if (at_number()) {
      if (token_.size() > 18) fail("a number of at most 18 digits");
      node.text = advance();
    } else if (accept("(")) {
      node = sequence();
      expect(")");
    } else if (accept("fn")) {
      node = {Kind::Lambda, node.position, "lambda", names()};
      part(node, "=>");
    } else if (accept("let")) {
      node = {Kind::Let, node.position, {}, {name()}};
      for (const char* token : {"=", "in"}) part(node, token);
    } else if (token_ == "if") {
      node.kind = Kind::If;
      for (const char* token : {"if", "then", "else"}) part(node, token);
    } else if (accept("case")) {
      node.kind = Kind::Case;
      part(node);
      expect("of");
      do {
        node.parts.push_back(pattern());
        part(node.parts.back(), "=>");
      } while (accept("|"));
      expect("end");
    } else if (accept("try")) {
      node.kind = Kind::Try;
      part(node);
      expect("catch");
      node.binds = {name()};
      part(node, "=>");
    } else if (accept("raise")) {
      node.kind = Kind::Raise;
      part(node);
    } else {
      node = {Kind::Name, node.position, name()};
    }
    return node;
  }

  const kiloton::machine::Source& source_;
  std::string_view rest_;  // from the start of the token
  std::string token_;
  Position position_{1, 1};
  int depth_ = 0;
};

}  // namespace

Module parse(const kiloton::machine::Source& source) { return Parser(source).module(); }

}  // namespace pico
