// Declarations may come in any order. A first pass notes where each starts. They are then read a kind at a time, so
// that whatever one can name is known by then.

#include "machine/read.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "machine/limits.h"
#include "machine/mir/body_reader.h"
#include "machine/mir/words.h"

namespace kiloton::machine {
namespace mir {
namespace {

class Reader {
 public:
  explicit Reader(const Source& source)
      : builder_(source), program_(builder_.program()), in_(program_.source), terms_(in_, builder_) {}

  Program read() && {
    find_declarations();
    for (ObjectTypeId id = 0; id < kFixedObjectTypes; ++id)
      terms_.types.add(program_.object_types[id].name, builder_.pointer_to({id}));
    each(kOption, &Reader::option);
    each(kObject, &Reader::declare_object);
    each(kAlias, &Reader::alias);
    each(kObject, &Reader::define_object);
    each(kImport, &Reader::import);
    each(kStatic, &Reader::declare_static);
    each(kGlobal, &Reader::declare_global);
    each(kGlobal, &Reader::define_global);
    each(kStatic, &Reader::define_static);
    each(kFunction, &Reader::declare_function);
    each(kMain, &Reader::main);
    each(kFunction, &Reader::define_function);
    return builder_.finish();
  }

 private:
  enum Group : std::uint8_t { kOption, kObject, kAlias, kImport, kStatic, kGlobal, kFunction, kMain, kGroups };

  /// One that is read in two steps keeps its place, and what the first step made, for the second.
  struct Declaration {
    Lexer place;
    Position position;
    std::uint32_t id = kNone;
    std::optional<Heap> heap = {};
  };

  Group group_of_token() const {
    constexpr std::pair<std::string_view, Group> kWords[] = {
        {"func", kFunction},      {"static", kStatic},     {"object", kObject},   {"sequence", kObject},
        {"weak", kObject},        {"stack", kObject},      {"type", kAlias},      {"import", kImport},
        {"global", kGlobal},      {"main", kMain},         {"align", kOption},    {"signals", kOption},
        {"private", kOption},     {"public", kOption},     {"external", kOption}, {"source", kOption},
        {"source_name", kOption}, {"source_seq", kOption},
    };
    for (const auto& [word, group] : kWords) {
      if (in_.at(word)) return group;
    }
    in_.fail_expecting("a declaration, such as `func`, `object` or `import`");
  }

  void find_declarations() {
    if (in_.at(Token::Kind::End)) throw Error(program_.source, {}, "the file has no declarations");
    while (!in_.at(Token::Kind::End)) {
      declarations_[group_of_token()].push_back({in_, in_.token().position});
      if (kFixedObjectTypes + declarations_[kObject].size() > kMaxObjectTypes) {
        in_.fail(in_.token().position, fmt::format("there are more than {} object types", kMaxObjectTypes));
      }
      std::vector<Token> open;
      do {
        const Token token = in_.take();
        if (token.kind == Token::Kind::Mark) match_bracket(token, open);
      } while (!in_.at(Token::Kind::End) && !(open.empty() && in_.token().starts_line));
      if (!open.empty())
        in_.fail(open.back().position,
                 fmt::format("this `{}` is never closed; is the file cut short?", open.back().text));
    }
  }

  void match_bracket(const Token& mark, std::vector<Token>& open) const {
    constexpr std::string_view kOpening = "([{";
    if (kOpening.find(mark.text) != std::string_view::npos) open.push_back(mark);
    if (open.size() > 2 * std::size_t{kMaxNesting})
      in_.fail(mark.position, fmt::format("brackets are nested more than {} deep", 2 * kMaxNesting));
    const std::size_t closed = std::string_view(")]}").find(mark.text);
    if (closed == std::string_view::npos) return;
    if (open.empty()) in_.fail(mark.position, fmt::format("this `{}` closes nothing", mark.text));
    if (open.back().text[0] != kOpening[closed])
      in_.fail(open.back().position, fmt::format("this `{}` is never closed", open.back().text));
    open.pop_back();
  }

  void each(Group group, void (Reader::*step)(Declaration&)) {
    for (Declaration& declaration : declarations_[group]) {
      in_ = declaration.place;
      builder_.set_position(declaration.position);
      (this->*step)(declaration);
      declaration.place = in_;
    }
  }

  SourceMaps& source_maps(Position position) {
    return program_.source_maps ? *program_.source_maps
                                : program_.source_maps.emplace(SourceMaps{{}, {}, {}, position});
  }

  void option(Declaration& declaration) {
    if (const std::optional<unsigned> scope = in_.accept_one_of(kScopeWords)) {
      builder_.symbol(in_.name("the name of a C symbol"), static_cast<Symbol::Scope>(*scope));
    } else if (in_.accept("align")) {
      if (!in_.at("4") && !in_.at("8")) in_.fail_expecting("4 or 8");
      program_.alignment = in_.index();
    } else if (in_.accept("source_name")) {
      source_maps(declaration.position).names.push_back(in_.string());
    } else if (in_.accept("source")) {
      const std::uint32_t name = in_.index();
      in_.expect(",");
      source_maps(declaration.position).sources.push_back({name, in_.index()});
    } else if (in_.accept("source_seq")) {
      std::vector<std::uint32_t>& seq = source_maps(declaration.position).seqs.emplace_back();
      in_.list([&] { seq.push_back(in_.index()); });
    } else {
      in_.expect("signals");
      program_.handles_signals = true;
    }
    in_.expect_line_end();
  }

  std::string new_type_name() {
    if (is_built_in_type(in_.token().text)) in_.fail_expecting("a name that is not built in");
    return terms_.types.read_new(in_);
  }

  void declare_object(Declaration& declaration) {
    const auto kind = static_cast<ObjectType::Kind>(in_.accept_one_of(kObjectWords).value_or(0));
    const std::string name = new_type_name();
    declaration.id = builder_.declare_object(name, kind);
    terms_.types.add(name, builder_.pointer_to({declaration.id}));
  }

  void define_object(Declaration& declaration) {
    std::vector<Field> fields;
    in_.list([&] {
      if (in_.after_token().at(":")) {
        if (in_.at("length") || in_.at("header"))
          in_.fail(in_.token().position, "a field with this name needs backquotes");
        const Position start = in_.token().position;
        const std::string key = TermReader::field_key(declaration.id, in_.name("the name of a field"));
        if (!terms_.field_numbers.emplace(key, fields.size()).second)
          in_.fail(start, "there is already a field with this name");
        in_.take();
      }
      const bool is_mutable = in_.accept("mut");
      fields.push_back({terms_.type(), is_mutable});
      if (fields.size() > kMaxObjectBytes) builder_.fail(fmt::format("there are more than {} fields", kMaxObjectBytes));
    });
    std::optional<bool> has_identity;
    if (in_.continues_with("identity")) has_identity = true;
    if (!has_identity && in_.continues_with("shareable")) has_identity = false;
    builder_.define_object(declaration.id, std::move(fields), has_identity);
    in_.expect_line_end();
  }

  void alias(Declaration& /*declaration*/) {
    in_.take();
    const std::string name = new_type_name();
    in_.expect("=");
    terms_.types.add(name, terms_.type());
    in_.expect_line_end();
  }

  Builder::CValue c_value() {
    const bool is_signed = in_.accept("signed");
    return {terms_.type(), is_signed};
  }

  void c_trait(CFunction& traits) {
    for (const auto& [word, flags] : kFlagWords) {
      if (!in_.accept(word)) continue;
      traits.flags |= flags;
      return;
    }
    if (!in_.at("needs") && !in_.at("ensures")) in_.fail_expecting("a trait such as `pure`, or the end of the line");
    std::uint32_t& position = in_.take().text == "needs" ? traits.bytes_needed : traits.ensures_bytes_free;
    position = in_.index();
  }

  void import(Declaration& /*declaration*/) {
    in_.take();
    const std::string name = terms_.imports.read_new(in_);
    std::string c_name = name;
    if (in_.accept("=")) c_name = in_.accept("*") ? "" : in_.name("the name of a C function, or `*`");
    std::vector<Builder::CValue> args;
    in_.list([&] {
      terms_.require_room(args.size(), "parameters");
      args.push_back(c_value());
    });
    const Builder::CValue result = in_.accept("->") ? c_value() : Builder::CValue{};
    CFunction traits;
    while (!in_.at_line_end()) c_trait(traits);
    terms_.imports.add(name, builder_.import(c_name, args, result, Symbol::Scope::External, traits));
  }

  void declare_static(Declaration& declaration) {
    in_.take();
    if (const std::optional<unsigned> heap = in_.accept_one_of(kHeapWords)) declaration.heap = static_cast<Heap>(*heap);
    const std::string name = terms_.data.read_new(in_);
    in_.expect("=");
    const Lexer contents = in_;
    declaration.id = builder_.declare_static(name, in_.at(Token::Kind::String) ? kString : terms_.object_type());
    terms_.data.add(name, declaration.id);
    if (!in_.at(Token::Kind::String)) in_ = contents;
  }

  void define_static(Declaration& declaration) {
    if (in_.at(Token::Kind::String)) {
      std::string bytes = in_.string();
      builder_.define_static(declaration.id, bytes.size(), {}, declaration.heap);
      program_.statics[program_.operands[declaration.id].value].bytes = std::move(bytes);
    } else {
      const Contents contents = terms_.contents();
      const Operand length = contents.length == kNone ? Operand{.value = 1} : program_.operands[contents.length];
      if (length.kind != Operand::Kind::Constant) builder_.fail("the length of a static object must be a number");
      builder_.define_static(declaration.id, length.value, contents.inits, declaration.heap);
    }
    in_.expect_line_end();
  }

  void declare_global(Declaration& /*declaration*/) {
    in_.take();
    terms_.globals.add(Lexer(in_).name("a name"), kNone);
  }

  void define_global(Declaration& /*declaration*/) {
    const std::string name = terms_.data.read_new(in_);
    const TypeId given = in_.accept(":") ? terms_.type() : kNone;
    in_.expect("=");
    const OperandId initial = terms_.operand(given);
    terms_.data.add(name, builder_.global(name, given == kNone ? builder_.type_of(initial) : given, initial));
    in_.expect_line_end();
  }

  void declare_function(Declaration& declaration) {
    in_.take();
    const std::string name = terms_.functions.read_new(in_);
    terms_.begin_function({});
    const Builder::Operands params = terms_.parameters();
    Exits exits;
    for (bool has_more = in_.accept("->"); has_more; has_more = in_.accept(",")) {
      terms_.require_room(exits.results.size(), "results");
      exits.results.push_back(terms_.type());
    }
    exits.returns = !exits.results.empty() || !in_.accept("noreturn");
    exits.raises = !in_.accept("noraise");
    declaration.id = builder_.function(name, params, exits);
    terms_.functions.add(name, declaration.id);
  }

  void define_function(Declaration& declaration) {
    read_body(in_, terms_, builder_, declaration.id);
    in_.expect_line_end();
  }

  void main(Declaration& /*declaration*/) {
    if (program_.main != kNone) builder_.fail("the main function has already been named");
    in_.take();
    program_.main = terms_.functions.read(in_);
    in_.expect_line_end();
  }

  Builder builder_;
  Program& program_;
  Lexer in_;
  TermReader terms_;
  std::array<std::vector<Declaration>, kGroups> declarations_;
};

}  // namespace
}  // namespace mir

Program read_mir(const Source& source) {
  const Source loaded = load_text(source);
  if (loaded.text->starts_with("(* MLton"))
    throw Error(source, {}, "this is a dump from MLton; give it the suffix .machine");
  return mir::Reader(loaded).read();
}

}  // namespace kiloton::machine
