#include <algorithm>
#include <charconv>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

using Kind = Operand::Kind;

/// Whether lifting drops or folds every use of this operand.
bool is_reserved(const Operand& operand) {
  return operand.kind == Kind::Label ||
         (operand.kind == Kind::State && static_cast<StateField>(operand.value) < StateField::AtomicState);
}

/// Heap checks, stack checks, signal checks, and the arithmetic of handler links and critical sections.
bool is_primitive_idiom(Operation operation, const Operand& a, const Operand& b) {
  switch (operation) {
    case Operation::PointerLess:
      return (a.is(StateField::Limit) && b.is(StateField::Frontier)) ||
             (a.is(StateField::StackLimit) && b.is(StateField::StackTop));
    case Operation::PointerEqual:
      return a.is(StateField::Limit) && b.kind == Kind::Constant && b.value == 0;
    case Operation::PointerDiff:
      return (a.is(StateField::LimitPlusSlop) && b.is(StateField::Frontier)) ||
             (a.is_variable() && b.is(StateField::StackBottom));
    case Operation::PointerAdd:
      return a.is(StateField::StackTop) && b.kind == Kind::Constant;
    case Operation::PointerSub:
      return a.is(StateField::LimitPlusSlop) && b.kind == Kind::Constant;
    default:
      return false;
  }
}

void write(CodeChecker& code, OperandId id) {
  const Program& program = code.at.program;
  code.operands.check(id);
  code.operands.check_destination(id);
  const Operand& place = program.without_casts(id);
  if (place.is_variable()) return code.definitions.define(static_cast<OperandId>(&place - program.operands.data()));
  if (!place.is_memory()) {
    code.read(id, place.is(StateField::Limit) || place.is(StateField::ExnStack));
    return;
  }
  code.read(place.base, place.kind == Kind::Element && program.operands[place.base].is(StateField::CardMap));
  if (place.index != kNone) code.read(place.index);
}

/// An array becomes a vector, or another array, by getting a new header.
void check_retyping(const Cursor& at, const Operand& place, const Operand& header) {
  const Program& program = at.program;
  const ObjectTypeId from = program.pointee(program.operands[place.base].type);
  const auto to = static_cast<std::uint64_t>(header.value) / 2;
  if (header.kind != Kind::Constant || header.value % 2 == 0 || to >= program.object_types.size() ||
      program.object_types[to].kind != ObjectType::Kind::Sequence ||
      program.object_types[to].bytes != program.object_types[from].bytes) {
    at.fail("a new header must be that of a type of sequence with elements of the same size");
  }
}

void check_move(CodeChecker& code, const Statement& move) {
  const Program& program = code.at.program;
  const Operand& source = program.operands[program[move.args][0]];
  const Operand& destination = program.operands[move.destination];
  const bool saves_link = destination.is_variable() && (source.kind == Kind::Label || source.is(StateField::ExnStack));
  if (source.kind == Kind::Label) {
    const Block& target = program.blocks[source.value];
    if (target.kind != BlockKind::Handler || target.function != program.blocks[code.at.block].function)
      code.at.fail("{} is not a handler of this function", target.name);
  }
  code.at.within(code.at.argument_position(move.args, 0), [&] {
    code.at.require_subtype(code.read(program[move.args][0], saves_link), destination.type, "the value assigned");
  });
}

/// Raw bits and packed words count as words.
bool fits(const Program& program, TypeId found, TypeId expected) {
  if (expected == kAnyObjptr) return program.is_objptr(found);
  const Type& type = program.types[found];
  return found == expected ||
         (program.types[expected].kind == Type::Kind::Word && program.types[expected].bits == type.bits &&
          (type.kind == Type::Kind::Bits || type.kind == Type::Kind::Packed));
}

void check_element_copy(const Cursor& at, TypeId to_type, TypeId from_type) {
  const Program& program = at.program;
  const ObjectTypeId to = program.pointee(to_type);
  const ObjectTypeId from = program.pointee(from_type);
  const auto is_sequence = [&](ObjectTypeId id) {
    return id != kNone && program.object_types[id].kind == ObjectType::Kind::Sequence;
  };
  if (!is_sequence(to) || !program.object_types[to].is_mutable())
    at.mismatch(to_type, "a mutable sequence", "the target of a copy");
  const std::vector<Field>& fields = program.object_types[to].fields;
  if (!is_sequence(from) ||
      !std::equal(fields.begin(), fields.end(), program.object_types[from].fields.begin(),
                  program.object_types[from].fields.end(), [](Field a, Field b) { return a.type == b.type; })) {
    at.mismatch(from_type, "a sequence with the target's elements", "the source of a copy");
  }
}

void check_primitive(CodeChecker& code, const Statement& statement) {
  const Cursor& at = code.at;
  const Program& program = at.program;
  const Primitive& primitive = primitives()[statement.id];
  const auto args = program[statement.args];
  const auto type_of = [&](std::size_t i) { return program.operands[args[i]].type; };
  at.require_count(args.size(), primitive.arguments.size(), "argument", primitive.name);
  const bool in_idiom =
      args.size() == 2 && is_primitive_idiom(primitive.operation, program.operands[args[0]], program.operands[args[1]]);
  const bool compares_pointers =
      primitive.operation == Operation::Equal && primitive.arguments[0] == kWord64 && program.is_objptr(type_of(0));
  code.at.for_each_argument(statement.args, [&](OperandId arg, std::size_t i) {
    const TypeId expected = compares_pointers ? kAnyObjptr : primitive.arguments[i];
    if (!fits(program, code.read(arg, in_idiom), expected)) {
      at.mismatch(type_of(i), expected == kAnyObjptr ? "a pointer to an object" : at.type(expected),
                  fmt::format("argument {} of {}", i + 1, primitive.name));
    }
  });
  if (primitive.operation == Operation::CopyElements) check_element_copy(at, type_of(0), type_of(2));
  at.require_count(statement.destination == kNone ? 0 : 1, primitive.result == kUnit ? 0 : 1, "result", primitive.name);
  if (statement.destination == kNone) return;
  if (const TypeId found = program.operands[statement.destination].type; !fits(program, found, primitive.result)) {
    at.mismatch(found, at.type(primitive.result), "the result of " + primitive.name);
  }
}

void check_new(CodeChecker& code, const Statement& statement) {
  const Cursor& at = code.at;
  const Program& program = at.program;
  const ObjectType& type = program.object_types[statement.id];
  at.require_count(statement.args.count, type.kind == ObjectType::Kind::Sequence ? 1 : 0, "length", type.name);
  std::uint64_t length = 1;
  if (statement.args.count == 1) {
    const Operand& given = program.operands[program[statement.args][0]];
    if (code.read(program[statement.args][0]) != kWord64) at.mismatch(given.type, at.type(kWord64), "a length");
    if (statement.inits.count != 0 && given.kind != Kind::Constant)
      at.fail("a sequence with first values needs a constant length");
    length = statement.inits.count == 0 ? 0 : given.value;  // the runtime fills a sequence that has none
  }
  const std::uint64_t pointers = code.operands.check_inits(statement.id, length, statement.inits);
  for (const Init& init : program[statement.inits]) code.at.within(init.position, [&] { code.read(init.value); });
  const auto plain_end =
      std::partition_point(type.fields.begin(), type.fields.end(), [&](Field f) { return !program.is_objptr(f.type); });
  at.require_count(pointers, length * (type.fields.end() - plain_end), "pointer", "the new " + type.name);
  const TypeId destination = program.operands[statement.destination].type;
  const std::vector<ObjectTypeId>& members = program.types[destination].parts;
  if (!program.is_objptr(destination) || !std::binary_search(members.begin(), members.end(), statement.id)) {
    at.fail("a new {} cannot be assigned to a {}", type.name, at.type(destination));
  }
}

void check_asm_text(const Cursor& at, std::string_view text, std::size_t operand_count) {
  if (text.find('\0') != std::string_view::npos) at.fail("assembly text cannot hold a zero byte");
  for (std::size_t mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%', mark + 2)) {
    if (text.substr(mark + 1).starts_with('%')) continue;
    std::size_t number = operand_count;
    std::from_chars(text.begin() + mark + 1, text.end(), number);
    if (number >= operand_count)
      at.fail("in assembly text, % must be followed by % or an operand's number, and the operands number {}",
              operand_count);
  }
}

void check_asm(CodeChecker& code, const Statement& statement) {
  const Cursor& at = code.at;
  const Program& program = at.program;
  const InlineAsm& source = program.inline_asms[statement.id];
  const auto args = program[statement.args];
  at.require_count(args.size(), source.constraints.size(), "argument", "the assembly text");
  check_asm_text(at, source.text, args.size() + (statement.destination == kNone ? 0 : 1));
  code.at.for_each_argument(statement.args, [&](OperandId arg, std::size_t i) {
    const TypeId type = code.read(arg);
    if (source.constraints[i] == InlineAsm::Constraint::Memory && type != kCPointer)
      at.mismatch(type, at.type(kCPointer), "a memory operand");
    if (source.constraints[i] == InlineAsm::Constraint::Immediate &&
        (program.operands[arg].kind != Kind::Constant || program.types[type].kind != Type::Kind::Word)) {
      at.fail("expected a constant word for an immediate operand, found {}", at.operand(arg));
    }
  });
  if (statement.destination != kNone && program.is_objptr(program.operands[statement.destination].type)) {
    at.fail("assembly text cannot give a pointer to an object");
  }
}

}  // namespace

TypeId CodeChecker::read(OperandId id, bool in_idiom) {
  operands.check(id);
  for_each_part(at.program, id, [&](OperandId part) {
    const Operand& operand = at.program.operands[part];
    if (operand.is_variable()) definitions.use(part);
    if (!in_idiom && is_reserved(operand)) {
      at.fail("{} may appear only in MLton's forms of allocation, checks, card marks and handler links",
              at.operand(part));
    }
  });
  return at.program.operands[id].type;
}

void check_statement(CodeChecker& code, const Statement& statement) {
  const Program& program = code.at.program;
  code.at.position = statement.position;
  switch (statement.kind) {
    case Statement::Kind::Move:
      check_move(code, statement);
      break;
    case Statement::Kind::Primitive:
      check_primitive(code, statement);
      break;
    case Statement::Kind::New:
      check_new(code, statement);
      break;
    case Statement::Kind::Asm:
      check_asm(code, statement);
      break;
  }
  if (statement.destination == kNone) return;
  write(code, statement.destination);
  const Operand& place = program.without_casts(statement.destination);
  if (place.kind == Kind::Offset && place.value == kHeaderOffset &&
      program.is_objptr(program.operands[place.base].type)) {
    check_retyping(code.at, place,
                   statement.kind == Statement::Kind::Move ? program.operands[program[statement.args][0]] : place);
  }
}

}  // namespace kiloton::machine::checking
