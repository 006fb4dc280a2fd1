#include "machine/mir/term_reader.h"

#include <fmt/format.h>

#include <bit>

#include "machine/limits.h"
#include "machine/mir/words.h"
#include "machine/numbers.h"
#include "machine/print.h"

namespace kiloton::machine::mir {

using Kind = Operand::Kind;

std::string Scope::read_new(Lexer& in) const {
  const Position start = in.token().position;
  std::string name = in.name("a name");
  if (ids_.contains(name)) in.fail(start, fmt::format("there is already a {} named {}", what_, name));
  return name;
}

std::uint32_t Scope::read(Lexer& in, const Scope* rival, std::string_view advice) const {
  const Position start = in.token().position;
  if (!in.at_name()) in.fail_expecting(fmt::format("the name of a {}", what_));
  const std::string name = in.name({});
  const auto found = ids_.find(name);
  if (found != ids_.end()) return found->second;
  if (rival != nullptr && rival->has(name)) in.fail(start, fmt::format("{} {}", name, advice));
  in.fail(start, fmt::format("there is no {} named {}", what_, name));
}

void TermReader::begin_function(std::span<const OperandId> params) {
  labels_ = TextMap();
  variable_types_ = decltype(variable_types_)();
  for (const OperandId id : params) variable_types_[spelling_of(program_.operands[id])] = program_.operands[id].type;
}

BlockId TermReader::label() {
  const Position start = in_.token().position;
  const auto [entry, is_new] = labels_.try_emplace(in_.name("a label"), kNone);
  if (is_new) {
    entry->second = builder_.block(entry->first);
    builder_.program().blocks[entry->second].position = start;
  }
  return entry->second;
}

TypeId TermReader::sized_type(std::string_view prefix, Type::Kind kind) {
  const std::uint32_t bits = parse_number<std::uint32_t>(in_.token().text.substr(prefix.size())).value_or(kNone);
  if (bits > 64) in_.fail(in_.token().position, "a type is wider than 64 bits");
  in_.take();
  return builder_.type({kind, bits});
}

TypeId TermReader::simple_type() {
  if (is_sized(in_.token().text, "w")) return sized_type("w", Type::Kind::Word);
  if (is_sized(in_.token().text, "bits")) return sized_type("bits", Type::Kind::Bits);
  if (in_.accept("r32")) return kReal32;
  if (in_.accept("r64")) return kReal64;
  if (in_.accept("cptr")) return kCPointer;
  if (in_.accept("label")) return builder_.type({Type::Kind::Label, 64, {label()}});
  return types.read(in_);
}

TypeId TermReader::type() {
  const Position start = in_.token().position;
  if (in_.at("[")) {
    Type packed{Type::Kind::Packed};
    in_.list([&] { packed.parts.push_back(simple_type()); }, "[]");
    return builder_.type(std::move(packed));
  }
  TypeId member = simple_type();
  if (!in_.at("|")) return member;
  std::vector<ObjectTypeId> objects;
  for (;; member = simple_type()) {
    if (!program_.is_objptr(member)) in_.fail(start, "only pointers to objects can be joined by `|`");
    objects.insert(objects.end(), program_.types[member].parts.begin(), program_.types[member].parts.end());
    if (objects.size() > kMaxObjectTypes)
      in_.fail(start, fmt::format("a type lists more than {} object types", kMaxObjectTypes));
    if (!in_.accept("|")) return builder_.pointer_to(std::move(objects));
  }
}

ObjectTypeId TermReader::object_type() {
  const Token start = in_.token();
  const ObjectTypeId id = program_.pointee(types.read(in_));
  if (id == kNone) in_.fail(start.position, fmt::format("{} is not one type of object", start.text));
  return id;
}

/// Its type is kNone if none has been written for it.
Operand TermReader::variable() {
  Operand variable{Kind::Slot, kNone};
  if (in_.accept("$")) {
    variable.value = in_.index(kMaxSlotOffset);
  } else {
    variable = program_.operands[builder_.variable(in_.name("a variable"), kWord64)];
  }
  const auto latest = variable_types_.find(spelling_of(variable));
  variable.type = in_.accept(":") ? type() : latest == variable_types_.end() ? kNone : latest->second;
  return variable;
}

void TermReader::require_room(std::size_t count, std::string_view items) const {
  if (count >= kMaxArguments)
    in_.fail(in_.token().position, fmt::format("there are more than {} {}", kMaxArguments, items));
}

Builder::Operands TermReader::variables(bool are_parameters) {
  Builder::Operands all;
  in_.list([&] {
    if (are_parameters) require_room(all.size(), "parameters");
    const Position start = in_.token().position;
    all.push_back(assign({variable(), kNone, start}, kNone));
  });
  return all;
}

Destination TermReader::destination() {
  const Lexer start = in_;
  if (at_variable()) {
    const Operand found = variable();
    if (in_.at("=") || in_.at(",")) return {found, kNone, start.token().position};
    if (found.type == kNone && !in_.at(".") && !in_.at("[")) {
      in_.fail(start.token().position,
               fmt::format("expected a statement or a transfer, found `{}`", start.token().text));
    }
    in_ = start;
  }
  return {{}, operand(), start.token().position};
}

TypeId TermReader::type_of(const Destination& destination) const {
  return destination.place == kNone ? destination.variable.type : builder_.type_of(destination.place);
}

OperandId TermReader::assign(const Destination& destination, TypeId result) {
  if (destination.place != kNone) return destination.place;
  Operand variable = destination.variable;
  if (variable.type == kNone) variable.type = result;
  if (variable.type == kNone || variable.type == kUnit) {
    variable.type = kWord64;
    const std::string name = show_operand(program_, builder_.operand(variable));
    if (data.has(name)) in_.fail(destination.position, fmt::format("{0} is not a variable; write `@{0}`", name));
    in_.fail(destination.position, fmt::format("{0} has not been assigned or given a type, as in `{0}: w64`", name));
  }
  variable_types_[spelling_of(variable)] = variable.type;
  return builder_.operand(variable);
}

OperandId TermReader::number(TypeId wanted) {
  const Token token = in_.take();
  if (in_.at(".") && !in_.token().starts_line) in_.fail(token.position, "a real needs a digit after its point");
  const bool is_real = token.kind == Token::Kind::Real;
  const TypeId own = in_.accept(":") ? type() : literal_type(program_, in_.at("as") ? kNone : wanted, is_real);
  const bool is_value = (own == kReal32 || own == kReal64) && token.text.find('x') == std::string_view::npos;
  const std::optional<std::uint64_t> bits =
      is_value ? parse_real(token.text, own) : Lexer::bits_of(token.text, program_.types[own].bits);
  if (!bits)
    in_.fail(token.position, fmt::format("{} is not a value of type {}", token.text, show_type(program_, own)));
  return builder_.constant(own, *bits);
}

OperandId TermReader::memory(std::uint32_t depth) {
  const bool has_offset = in_.take().text == "at";
  in_.expect("(");
  const TypeId own = type();
  in_.expect(",");
  Operand place{Kind::Offset, own, 0, operand(kNone, depth + 1)};
  if (has_offset) {
    in_.expect(",");
    if (!in_.at(Token::Kind::Integer) || !in_.after_token().at(")")) {
      place.kind = Kind::Element;
      place.index = operand(kWord64, depth + 1);
      in_.expect(",");
      place.scale = static_cast<std::uint32_t>(in_.integer(1, kMaxObjectBytes));
      in_.expect(",");
    }
    place.value = in_.integer(INT32_MIN, INT32_MAX);
  }
  in_.expect(")");
  return builder_.operand(place);
}

OperandId TermReader::primary(TypeId wanted, std::uint32_t depth) {
  const Position start = in_.token().position;
  if (at_variable()) {
    const Operand found = variable();
    if (in_.continues_with("("))
      in_.fail(start, "an operand cannot be a call or a primitive; assign that to a variable first");
    return assign({found, kNone, start}, kNone);
  }
  if (in_.at(Token::Kind::Integer) || in_.at(Token::Kind::Real)) return number(wanted);
  if (in_.at(Token::Kind::String)) return builder_.string(in_.string());
  if (in_.accept("@")) return data.read(in_, &globals, "is a global, so it cannot be a first value");
  if (in_.accept("&")) return builder_.symbol(in_.name("the name of a C symbol"));
  if (in_.accept("#")) return builder_.constant(kWord64, object_type());
  if (in_.accept("null")) return builder_.constant(kCPointer, 0);
  if (in_.accept("intinf")) return builder_.int_inf(in_.take().text);
  if (in_.at("at") || in_.at("contents")) return memory(depth);
  if (in_.at("label")) {
    const TypeId own = simple_type();
    return builder_.operand({Kind::Label, own, program_.types[own].parts[0]});
  }
  if (in_.accept("state")) {
    if (!in_.continues_with(".")) return builder_.gc_state();
    const std::optional<unsigned> field = in_.accept_one_of(kStateWords);
    if (!field) in_.fail_expecting("a field of the state");
    return builder_.state(static_cast<StateField>(*field));
  }
  if (!in_.accept("(")) in_.fail_expecting("an operand");
  const OperandId inner = operand(wanted, depth + 1);
  in_.expect(")");
  return inner;
}

OperandId TermReader::subscript(OperandId base, std::uint32_t depth) {
  const OperandId index = operand(kWord64, depth + 1);
  in_.expect("]");
  const ObjectTypeId id = program_.pointee(builder_.type_of(base));
  const bool has_fields = id != kNone && program_.object_types[id].kind == ObjectType::Kind::Sequence &&
                          program_.object_types[id].fields.size() > 1;
  if (has_fields) in_.expect(".");
  return builder_.element(base, index, has_fields ? field_number(base) : 0);
}

OperandId TermReader::operand(TypeId wanted, std::uint32_t depth) {
  const auto require_shallow = [&] {
    if (depth > kMaxNesting)
      in_.fail(in_.token().position, fmt::format("an operand is nested more than {} deep", kMaxNesting));
  };
  require_shallow();
  for (OperandId whole = primary(wanted, depth);; ++depth) {
    require_shallow();
    if (in_.continues_with(".")) {
      whole = selection(whole);
    } else if (in_.continues_with("[")) {
      whole = subscript(whole, depth);
    } else if (in_.continues_with("as")) {
      whole = builder_.cast(whole, type());
    } else {
      return whole;
    }
  }
}

std::uint32_t TermReader::field_number(OperandId base) {
  if (in_.at(Token::Kind::Integer)) return in_.index();
  const Position start = in_.token().position;
  const std::string name = in_.name("a field");
  const auto found = field_numbers.find(field_key(program_.pointee(builder_.type_of(base)), name));
  if (found == field_numbers.end())
    in_.fail(start, fmt::format("{} has no field {}", show_type(program_, builder_.type_of(base)), name));
  return found->second;
}

OperandId TermReader::selection(OperandId base) {
  if (in_.accept("length")) return builder_.length(base);
  if (in_.accept("header")) return builder_.at(kWord64, base, kHeaderOffset);
  return builder_.field(base, field_number(base));
}

OperandId TermReader::argument(TypeId wanted) {
  builder_.add_argument_position(in_.token().position);
  return operand(wanted);
}

Builder::Operands TermReader::arguments(std::span<const TypeId> wanted) {
  Builder::Operands args;
  in_.list([&] {
    require_room(args.size(), "arguments");
    args.push_back(argument(args.size() < wanted.size() ? wanted[args.size()] : kNone));
  });
  return args;
}

void TermReader::add_value(TypeId wanted, Values& all) {
  all.positions.push_back(in_.token().position);
  all.operands.push_back(value(wanted));
}

/// One value for each field, in parentheses.
void TermReader::values(const ObjectType& object, Values& all) {
  const Position start = in_.token().position;
  const std::size_t wanted = object.fields.size();
  std::size_t count = 0;
  in_.list([&] {
    add_value(count < wanted ? object.fields[count].type : kNone, all);
    ++count;
  });
  if (count != wanted)
    in_.fail(start,
             fmt::format("expected {} value{} for {}, found {}", wanted, wanted == 1 ? "" : "s", object.name, count));
}

Contents TermReader::contents() {
  Contents found{object_type()};
  const ObjectType& object = program_.object_types[found.type];
  const bool is_sequence = object.kind == ObjectType::Kind::Sequence;
  Values all;
  if (in_.at(is_sequence ? "[" : "(")) {
    std::uint64_t length = 0;
    const auto element = [&] {
      object.fields.size() == 1 ? add_value(object.fields[0].type, all) : values(object, all);
      ++length;
    };
    is_sequence ? in_.list(element, "[]") : values(object, all);
    if (is_sequence) found.length = builder_.constant(kWord64, length);
    found.inits = builder_.inits(found.type, all.operands, all.positions);
    return found;
  }
  if (is_sequence && !in_.accept("length")) in_.fail_expecting("`[` or `length`");
  if (is_sequence) found.length = operand(kWord64);
  if (is_sequence && in_.at_line_end()) return found;
  if (!in_.at("{")) in_.fail_expecting(is_sequence ? "the end of the line" : "`(`");
  in_.list(
      [&] {
        Init init{in_.index()};
        in_.expect(":");
        init.type = type();
        in_.expect("=");
        init.position = in_.token().position;
        init.value = operand(init.type);
        found.inits.push_back(init);
      },
      "{}");
  return found;
}

}  // namespace kiloton::machine::mir
