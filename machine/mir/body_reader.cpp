#include "machine/mir/body_reader.h"

#include <fmt/format.h>

#include "machine/limits.h"
#include "machine/mir/words.h"

namespace kiloton::machine::mir {
namespace {

using Operands = Builder::Operands;
using Destinations = std::vector<Destination>;

class BodyReader {
 public:
  BodyReader(Lexer& in, TermReader& terms, Builder& builder, BlockId entry)
      : in_(in), terms_(terms), builder_(builder), program_(builder.program()), entry_(entry) {}

  void read() {
    terms_.begin_function(program_[program_.blocks[entry_].params]);
    builder_.set_position(program_.blocks[entry_].position);
    builder_.start(entry_);
    in_.expect("{");
    while (!in_.at("}")) {
      if (in_.at(Token::Kind::End)) in_.fail_expecting("`}`");
      if (in_.at("#")) in_.fail(in_.token().position, "a statement cannot start with `#`; a comment starts with `//`");
      builder_.set_position(in_.token().position);
      if (at_header()) {
        header();
      } else if (!transfer() && !ignored()) {
        statement();
      }
      in_.expect_line_end();
    }
    if (builder_.is_open()) in_.fail(in_.token().position, "the function must end in a transfer, such as `return`");
    in_.take();
  }

 private:
  /// A label's colon ends its line, which tells it from the colon before a variable's type.
  bool at_header() const {
    if (in_.at("cont") || in_.at("handler") || in_.at("creturn")) return true;
    if (!in_.at_name()) return false;
    const Lexer ahead = in_.after_token();
    return ahead.at("live") || (ahead.at(":") && ahead.after_token().at_line_end());
  }

  void header() {
    const auto kind = static_cast<BlockKind>(in_.accept_one_of(kBlockWords).value_or(0));
    const BlockId id = terms_.label();
    const Operands params = kind != BlockKind::Jump && in_.at("(") ? terms_.parameters() : Operands{};
    program_.blocks[id].kind = kind;
    program_.blocks[id].params = builder_.list(params);
    builder_.start(id);
    if (in_.accept("live")) {
      const Operands live = terms_.live_list();
      program_.blocks[id].live = builder_.list(live);
    }
    if (kind != BlockKind::Jump && in_.at("frame")) program_.blocks[id].frame = frame(kind);
    if (kind != BlockKind::Jump && in_.accept("source")) program_.blocks[id].source_seq = in_.index();
    in_.expect(":");
  }

  std::uint32_t frame(BlockKind kind) {
    Frame frame{.kind = kind, .position = in_.take().position};
    frame.size = in_.index();
    in_.list([&] { frame.pointer_offsets.push_back(in_.index()); });
    program_.frames.push_back(std::move(frame));
    return next_id(program_.frames) - 1;
  }

  /// The statements of 2018 that do nothing. Time is profiled through state.source_seq, not by labels.
  bool ignored() {
    if (!in_.accept("profile")) return in_.accept("noop");
    in_.name("a profile label");
    return true;
  }

  void statement() {
    Destinations results;
    const bool has_none = in_.at("call") || in_.at("ccall") || in_.at("asm") || at_primitive();
    if (!has_none) {
      do {
        results.push_back(terms_.destination());
      } while (results.size() <= kMaxArguments && in_.accept(","));
      in_.expect("=");
    }
    if (in_.accept("call")) return call(results);
    if (results.size() > 1) in_.fail(results[1].position, "only a call can have several results");
    if (in_.accept("ccall")) return call_c(results);
    if (in_.accept("asm")) return inline_asm(results);
    if (at_primitive()) return primitive(results);
    if (in_.accept("arith")) return arith(results[0]);
    if (in_.accept("new")) {
      const Contents contents = terms_.contents();
      const OperandId destination = terms_.assign(results[0], builder_.pointer_to({contents.type}));
      return builder_.allocate(destination, contents.type, contents.inits, contents.length);
    }
    const OperandId source = terms_.argument(terms_.type_of(results[0]));
    builder_.move(terms_.assign(results[0], builder_.type_of(source)), source);
  }

  bool at_primitive() const {
    if (!in_.at(Token::Kind::Word) || !in_.at_name()) return false;
    const Lexer ahead = in_.after_token();
    return ahead.at("(") && !ahead.token().starts_line;
  }

  OperandId assign(const Destinations& results, TypeId type) {
    return results.empty() ? kNone : terms_.assign(results[0], type);
  }

  static std::string advice_on(std::string_view unknown_primitive) {
    constexpr std::string_view kWord = "Word";
    if (unknown_primitive.starts_with(kWord)) {
      const std::string_view rest = unknown_primitive.substr(kWord.size());
      if (find_primitive(fmt::format("WordS{}", rest))) return fmt::format("write WordS{0} or WordU{0}", rest);
    }
    return "a function needs `call`, and an import `ccall`";
  }

  void primitive(const Destinations& results) {
    const Token name = in_.take();
    const std::optional<PrimitiveId> id = find_primitive(name.text);
    if (!id) in_.fail(name.position, fmt::format("there is no primitive {}; {}", name.text, advice_on(name.text)));
    const Operands args = terms_.arguments(primitives()[*id].arguments);
    builder_.apply(assign(results, primitives()[*id].result), *id, args);
  }

  void arith(const Destination& result) {
    const Token name = in_.take();
    const std::optional<PrimitiveId> test = find_primitive(std::string(name.text) + "P");
    if (!test) in_.fail(name.position, fmt::format("there is no checked operation {}", name.text));
    const Operands args = terms_.arguments(primitives()[*test].arguments);
    const OperandId destination = terms_.assign(result, primitives()[*test].arguments[0]);
    in_.expect("overflow");
    const BlockId overflow = terms_.label();
    in_.expect("success");
    builder_.arith(destination, name.text, args, overflow, terms_.label());
  }

  void inline_asm(const Destinations& results) {
    InlineAsm code{in_.string()};
    Operands args;
    in_.list([&] {
      const std::optional<unsigned> constraint = in_.accept_one_of(kConstraintWords);
      terms_.require_room(args.size(), "arguments");
      if (!constraint) in_.fail_expecting("`reg`, `mem` or `imm`");
      code.constraints.push_back(static_cast<InlineAsm::Constraint>(*constraint));
      args.push_back(terms_.argument());
    });
    if (in_.continues_with("clobbers")) in_.list([&] { code.clobbers.push_back(in_.string()); });
    builder_.inline_asm(assign(results, kNone), std::move(code), args);
  }

  Operands arguments_of(BlockId function) {
    std::vector<TypeId> types;
    for (const OperandId param : program_[program_.blocks[function].params]) types.push_back(builder_.type_of(param));
    return terms_.arguments(types);
  }

  void call(const Destinations& results) {
    const BlockId callee = terms_.functions.read(in_, &terms_.imports, "is imported; use `ccall`");
    const Operands args = arguments_of(callee);
    const BlockId next = results.empty() && in_.continues_with("then") ? terms_.label() : kNone;
    const BlockId handler = in_.continues_with("catch") ? terms_.label() : kNone;
    if (next != kNone)
      return builder_.end({.kind = Transfer::Kind::Call, .callee = callee, .next = next, .handler = handler}, args);
    const std::vector<TypeId>& types = program_.exits[program_.blocks[callee].exits].results;
    Operands variables;
    for (const Destination& result : results) {
      variables.push_back(terms_.assign(result, variables.size() < types.size() ? types[variables.size()] : kWord64));
    }
    if (results.empty()) {
      for (const TypeId type : types) variables.push_back(builder_.new_variable(type));
    }
    builder_.call(variables, callee, args, handler);
  }

  void call_c(const Destinations& results) {
    const CFunctionId callee = terms_.imports.read(in_, &terms_.functions, "is not imported; use `call`");
    const Operands args = terms_.arguments(program_.c_functions[callee].args);
    const BlockId next = results.empty() && in_.continues_with("then") ? terms_.label() : kNone;
    if (next != kNone || (results.empty() && in_.continues_with("noreturn"))) {
      return builder_.end({.kind = Transfer::Kind::CCall, .callee = callee, .next = next}, args);
    }
    const TypeId type = program_.c_functions[callee].result;
    builder_.call_c(assign(results, type == kUnit ? kWord64 : type), callee, args);
  }

  /// The operands on the rest of the line.
  Operands values(std::span<const TypeId> wanted) {
    Operands all;
    if (in_.at_line_end()) return all;
    do {
      all.push_back(terms_.argument(all.size() < wanted.size() ? wanted[all.size()] : kNone));
    } while (all.size() < kMaxArguments && in_.accept(","));
    return all;
  }

  BlockId target(BlockId& likely) {
    const bool is_likely = in_.accept("likely");
    const BlockId id = terms_.label();
    if (is_likely) likely = id;
    return id;
  }

  void branch() {
    const OperandId condition = terms_.argument(kWord32);
    BlockId likely = kNone;
    in_.expect("then");
    const bool first_is_unlikely = in_.accept("unlikely");
    const BlockId if_nonzero = target(likely);
    in_.expect("else");
    if (in_.accept("unlikely")) likely = if_nonzero;
    const BlockId if_zero = target(likely);
    builder_.branch(condition, if_nonzero, if_zero, first_is_unlikely ? if_zero : likely);
  }

  void switch_on() {
    const OperandId test = terms_.argument();
    std::vector<Case> cases;
    BlockId otherwise = kNone;
    BlockId likely = kNone;
    in_.list(
        [&] {
          if (otherwise != kNone) in_.fail(in_.token().position, "no case can follow `else`");
          const OperandId value = in_.accept("else") ? kNone : terms_.operand(builder_.type_of(test));
          in_.expect("->");
          const BlockId id = target(likely);
          if (value == kNone) otherwise = id;
          if (value != kNone) cases.push_back({value, id});
        },
        "{}");
    builder_.switch_on(test, std::move(cases), otherwise, likely);
  }

  bool transfer() {
    if (in_.accept("goto")) {
      builder_.jump(terms_.label());
    } else if (in_.accept("if")) {
      branch();
    } else if (in_.accept("switch")) {
      switch_on();
    } else if (in_.accept("tail")) {
      const BlockId callee = terms_.functions.read(in_, &terms_.imports, "is imported; use `ccall`");
      builder_.tail_call(callee, arguments_of(callee));
    } else if (in_.accept("return")) {
      builder_.return_values(values(program_.exits[program_.blocks[entry_].exits].results));
    } else if (in_.accept("raise")) {
      builder_.raise(values({}));
    } else if (in_.accept("trap")) {
      builder_.trap();
    } else if (in_.accept("unreachable")) {
      builder_.unreachable();
    } else {
      return false;
    }
    return true;
  }

  Lexer& in_;
  TermReader& terms_;
  Builder& builder_;
  Program& program_;
  BlockId entry_;
};

}  // namespace

void read_body(Lexer& in, TermReader& terms, Builder& builder, BlockId entry) {
  BodyReader(in, terms, builder, entry).read();
}

}  // namespace kiloton::machine::mir
