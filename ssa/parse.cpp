// Names may be used before they are defined, so a quick scan of the tokens numbers them first.

#include "ssa/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cctype>
#include <charconv>
#include <optional>

#include "ssa/print.h"

namespace kiloton::ssa {
namespace {

// Kinds of token. Punctuation, sigils and the end of a line stand for themselves.
constexpr char kWord = 'a';
constexpr char kNumber = '0';
constexpr char kString = '"';
constexpr char kArrow = '>';
constexpr char kEnd = '\0';

struct Token {
  char kind;
  std::string text;  // without a sigil or quotes
  unsigned line;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run() {
    while (at_ < text_.size()) read_token();
    add('\n');
    add(kEnd);
    return std::move(tokens_);
  }

 private:
  unsigned char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : kEnd; }
  static bool is_name_part(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }
  [[noreturn]] void fail(std::string_view problem) const {
    throw ParseError(fmt::format("line {}: {}", line_, problem));
  }

  void add(char kind, std::string text = "") {
    if (kind != '\n' || (!tokens_.empty() && tokens_.back().kind != '\n')) {
      tokens_.push_back({kind, std::move(text), line_});
    }
  }

  void read_token() {
    const unsigned char c = peek();
    if (c == ';') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (std::isdigit(c) != 0 || (c == '-' && std::isdigit(peek(1)) != 0)) {
      add(kNumber, read_number());
    } else if (c == '"' || is_name_part(c)) {
      add(c == '"' ? kString : kWord, read_name());
    } else if (c == '-' && peek(1) == '>') {
      at_ += 2;
      add(kArrow);
    } else {
      read_mark(text_[at_++]);
    }
  }

  void read_mark(char c) {
    const auto is_one_of = [&](std::string_view marks) { return marks.find(c) != std::string_view::npos; };
    if (is_one_of("%^$@")) return add(c, read_name());
    if (is_one_of("()[]{},:=+-*#\n")) {
      add(c);
    } else if (!is_one_of(" \t\r")) {
      fail(fmt::format("unexpected byte {:#04x}", static_cast<unsigned char>(c)));
    }
    if (c == '\n') ++line_;
  }

  std::string read_number() {
    const std::size_t start = at_++;
    while (is_name_part(peek()) || (text_[at_ - 1] == 'e' && (peek() == '+' || peek() == '-'))) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  std::string read_name() {
    std::string name;
    if (peek() != '"') {
      while (is_name_part(peek())) name += text_[at_++];
      return name;
    }
    for (++at_; peek() != '"'; ++at_) {
      if (peek() == '\n' || at_ == text_.size()) fail("a string is not closed");
      unsigned char c = peek();
      if (c == '\\') {
        if (std::isxdigit(peek(1)) == 0 || std::isxdigit(peek(2)) == 0) fail("an escape needs two hex digits");
        std::from_chars(&text_[at_ + 1], &text_[at_ + 1] + 2, c, 16);
        at_ += 2;
      }
      name += static_cast<char>(c);
    }
    ++at_;
    return name;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  unsigned line_ = 1;
  std::vector<Token> tokens_;
};

using Names = boost::unordered_flat_map<std::string, std::uint32_t>;

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(Lexer(text).run()) {}

  Module run() {
    for (; peek().kind != kEnd; ++at_) {
      if (peek().kind == kWord && peek().text == "func" && peek(1).kind == '$') define(functions_, peek(1));
    }
    for (at_ = 0; peek().kind != kEnd; expect('\n')) read_declaration();
    return std::move(module_);
  }

 private:
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }

  static std::string describe(const Token& token) {
    if (token.kind == '\n') return "the end of the line";
    if (token.kind == kEnd) return "the end of the text";
    if (token.kind == kArrow) return "`->`";
    if (token.kind == kString) return "a string";
    const bool is_bare = token.kind == kWord || token.kind == kNumber;
    if (is_bare && token.text.empty()) return token.kind == kWord ? "a word" : "a number";
    return is_bare ? fmt::format("`{}`", token.text) : fmt::format("`{}{}`", token.kind, token.text);
  }

  [[noreturn]] static void fail(const Token& token, std::string_view problem) {
    throw ParseError(fmt::format("line {}: {} {}", token.line, describe(token), problem));
  }

  [[noreturn]] void expected(std::string_view what) const {
    throw ParseError(fmt::format("line {}: expected {}, found {}", peek().line, what, describe(peek())));
  }

  bool accept(char kind) { return peek().kind == kind && ++at_ != 0; }
  bool accept(std::string_view word) { return peek().text == word && accept(kWord); }

  const Token& expect(char kind) {
    if (!accept(kind)) expected(describe({kind, "", 0}));
    return tokens_[at_ - 1];
  }

  template <typename Enum>
  std::optional<Enum> accept_one_of(std::span<const std::string_view> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (accept(words[i])) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }

  template <typename Enum>
  Enum one_of(std::span<const std::string_view> words) {
    if (const std::optional<Enum> found = accept_one_of<Enum>(words)) return *found;
    expected(fmt::format("one of {}", fmt::join(words, ", ")));
  }

  template <typename Number, typename... Base>
  static Number convert(const Token& token, std::string_view digits, Base... base) {
    Number number{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base...);
    if (error != std::errc{} || end != digits.end()) fail(token, "is not a number of the kind or size needed");
    return number;
  }

  static std::uint64_t bits_in(const Token& token) {
    if (token.text.starts_with("0x")) return convert<std::uint64_t>(token, token.text.substr(2), 16);
    if (token.text.starts_with('-')) return convert<std::int64_t>(token, token.text);
    return convert<std::uint64_t>(token, token.text);
  }

  std::uint32_t count() {
    const Token& token = expect(kNumber);
    return convert<std::uint32_t>(token, token.text);
  }

  std::uint32_t attribute(std::string_view name, std::uint32_t otherwise) {
    if (!accept(name)) return otherwise;
    expect('=');
    return count();
  }

  /// Reads items, with commas between, if the next token is not one of `ends`.
  template <typename Read>
  void read_list(std::initializer_list<char> ends, const Read& read) {
    if (std::find(ends.begin(), ends.end(), peek().kind) != ends.end()) return;
    do {
      read();
    } while (accept(','));
  }

  template <typename Read>
  void read_parenthesized(const Read& read) {
    if (!accept('(')) return;
    read_list({')'}, read);
    expect(')');
  }

  static void define(Names& names, const Token& token) {
    if (!names.emplace(token.text, names.size()).second) fail(token, "is defined twice");
  }

  std::uint32_t look_up(const Names& names, char sigil) {
    const Token& token = expect(sigil);
    const auto found = names.find(token.text);
    if (found == names.end()) fail(token, "is not defined");
    return found->second;
  }

  SymbolId symbol() {
    const auto [entry, added] = symbols_.emplace(expect('@').text, symbols_.size());
    if (added) module_.symbols.push_back({entry->first});
    return entry->second;
  }

  std::int64_t displacement() {
    if (accept('-')) return static_cast<std::int64_t>(0 - bits_in(expect(kNumber)));
    return accept('+') ? static_cast<std::int64_t>(bits_in(expect(kNumber))) : 0;
  }

  Type type() { return one_of<Type>(kTypeNames); }

  CType c_type() {
    const bool is_signed = accept("signed");
    return {type(), is_signed};
  }

  void read_declaration() {
    if (accept("func")) return read_function();
    if (accept("object_type")) return read_object_type();
    if (accept("c_function")) return read_c_function();
    if (accept("inline_asm")) return read_inline_asm();
    if (accept("data")) return read_data();
    if (accept("symbol")) {
      const SymbolId id = symbol();
      module_.symbols[id].linkage = one_of<Linkage>(kLinkageNames);
    } else if (accept("statics")) {
      const std::uint32_t heap = count();
      if (heap >= module_.statics.size()) fail(tokens_[at_ - 1], "is not a static heap");
      module_.statics[heap] = symbol();
    } else if (accept("shelf_reach")) {
      module_.shelf_reach = count();
    } else if (accept("handles_signals")) {
      module_.handles_signals = true;
    } else if (accept("main")) {
      module_.main = look_up(functions_, '$');
    } else {
      expected("a declaration");
    }
  }

  void read_object_type() {
    KtObjectType& object = module_.object_types.emplace_back();
    object.kind = one_of<std::uint8_t>(kObjectKindNames);
    object.plain_bytes = attribute("bytes", 0);
    object.pointer_count = attribute("pointers", 0);
    object.has_identity = accept("identity") ? 1 : 0;
  }

  void read_c_function() {
    CFunction callee = {.symbol = accept('*') ? kNone : symbol(), .kind = one_of<CKind>(kCKindNames)};
    read_parenthesized([&] { callee.params.push_back(c_type()); });
    expect(kArrow);
    callee.result = c_type();
    callee.bytes_needed = attribute("bytes_needed", kNone);
    if (callee.symbol != kNone) c_functions_.emplace(module_.symbols[callee.symbol].name, module_.c_functions.size());
    module_.c_functions.push_back(std::move(callee));
  }

  void read_inline_asm() {
    InlineAsm& assembly = module_.inline_asms.emplace_back();
    assembly.text = expect(kString).text;
    while (const auto found = accept_one_of<InlineAsm::Constraint>(kConstraintNames)) {
      assembly.arguments.push_back(*found);
    }
    while (accept("clobber")) {
      expect('=');
      assembly.clobbers.push_back(expect(kString).text);
    }
  }

  void read_data() {
    Data data = {.symbol = symbol(), .writable = accept("writable")};
    const std::string& bytes = expect(kString).text;
    data.bytes.assign(bytes.begin(), bytes.end());
    while (accept(',')) {
      const std::uint64_t offset = count();
      if (offset + bytes_of(Type::Ptr) > bytes.size()) fail(tokens_[at_ - 1], "is past the last word of the data");
      expect('=');
      data.relocations.push_back({offset, symbol(), displacement()});
    }
    module_.symbols[data.symbol].data = static_cast<std::uint32_t>(module_.data.size());
    module_.data.push_back(std::move(data));
  }

  Function& function() { return module_.functions.back(); }

  void number_local_names() {
    values_ = {};
    blocks_ = {};
    for (std::size_t i = 0; peek(i).kind != '}' && peek(i).kind != kEnd; ++i) {
      if (peek(i).kind == '%' && peek(i + 1).kind == ':') define(values_, peek(i));
      if (peek(i).kind == '\n' && peek(i + 1).kind == '^') define(blocks_, peek(i + 1));
    }
    function().values.resize(values_.size(), {.op = Op::Param});
    function().blocks.resize(std::max<std::size_t>(blocks_.size(), 1));
  }

  Value read_definition() {
    const Value value = look_up(values_, '%');
    expect(':');
    function()[value].type = type();
    return value;
  }

  void read_function() {
    module_.functions.emplace_back().name = expect('$').text;
    number_local_names();
    read_parenthesized([&] { function().blocks[kEntry].params.push_back(read_definition()); });
    function().may_raise = !accept("no_raise");
    function().may_return = !accept("no_return");
    expect('{');
    expect('\n');
    do {
      Block& block = function().blocks[look_up(blocks_, '^')];
      read_parenthesized([&] { block.params.push_back(read_definition()); });
      expect(':');
      expect('\n');
      while (block.terminator == kNone && peek().kind != '^' && peek().kind != '}') read_instruction(block);
    } while (!accept('}'));
  }

  Value operand() {
    if (peek().kind == '%') return look_up(values_, '%');
    if (peek().kind == '@') {
      const SymbolId id = symbol();
      return function().address(id, displacement());
    }
    if (peek().kind != kNumber) expected("an operand");
    const Token& token = expect(kNumber);
    const Type of = accept(':') ? type() : Type::I64;
    if (of == Type::None) fail(token, "needs a type");
    if (!is_real(of) || token.text.starts_with("0x")) return function().constant(of, bits_in(token));
    return function().constant(of, of == Type::F32 ? std::bit_cast<std::uint32_t>(convert<float>(token, token.text))
                                                   : std::bit_cast<std::uint64_t>(convert<double>(token, token.text)));
  }

  Op op() {
    for (std::size_t i = 0; i < std::size(kOpInfo); ++i) {
      if (accept(kOpInfo[i].name)) return static_cast<Op>(i);
    }
    expected("an operation");
  }

  void read_access(Inst& inst) {
    expect('[');
    read_parenthesized([&] { inst.args.push_back(operand()); });
    if (inst.args.empty()) inst.args.push_back(peek().kind == '@' ? function().address(symbol()) : operand());
    if (peek().kind == '+' && peek(2).kind != ']') {
      expect('+');
      inst.args.push_back(operand());
      expect('*');
      inst.scale = static_cast<std::uint8_t>(std::min<std::uint32_t>(count(), UINT8_MAX));
    }
    inst.imm = displacement();
    expect(']');
    if (accept(',')) inst.args.push_back(operand());
    inst.aux = peek().text == "region" ? attribute("region", 0) : one_of<Region>(kRegionNames);
  }

  void read_operands(Inst& inst) {
    if (inst.op == Op::Load || inst.op == Op::Store) return read_access(inst);
    if (inst.op == Op::Call || inst.op == Op::TailCall) inst.aux = look_up(functions_, '$');
    if (inst.op == Op::CallC || inst.op == Op::InlineAsm) inst.aux = accept('#') ? count() : look_up(c_functions_, '@');
    read_list({'\n', kArrow, kWord}, [&] { inst.args.push_back(operand()); });
    if (inst.op == Op::Allocate || inst.op == Op::AllocateSequence) inst.aux = attribute("type", 0);
    if (uses_shelf(inst.op)) inst.aux = attribute("shelf", 0);
    inst.imm = attribute(inst.op == Op::Allocate ? "bytes" : "source", 0);
  }

  void read_instruction(Block& block) {
    Value value = kNone;
    if (peek().kind == '%') {
      value = read_definition();
      expect('=');
    } else {
      value = function().make({.op = Op::Param});
    }
    Inst inst = {.op = op(), .type = function()[value].type};
    read_operands(inst);
    if (has(inst.op, kTerminator)) {
      block.terminator = value;
      if (accept(kArrow)) read_list({}, [&] { block.edges.push_back(edge()); });
    } else {
      block.insts.push_back(value);
    }
    function()[value] = std::move(inst);
    expect('\n');
  }

  Edge edge() {
    Edge result = {.target = look_up(blocks_, '^')};
    read_parenthesized([&] { result.args.push_back(operand()); });
    result.likelihood = accept_one_of<Likelihood>(kLikelihoodNames).value_or(Likelihood::Unknown);
    return result;
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  Module module_;
  Names symbols_;
  Names c_functions_;
  Names functions_;
  Names values_;
  Names blocks_;
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).run(); }

}  // namespace kiloton::ssa
