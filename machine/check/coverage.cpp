// A type does not say which words a value may be: three constructors share the type [w2, bits6]. So a switch is known
// to miss a value only when its test is a constant, or its own block makes the test from a comparison or an object's
// tag.

#include <algorithm>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

bool is_comparison(Operation operation) {
  switch (operation) {
    case Operation::AddOverflows:
    case Operation::SubOverflows:
    case Operation::MulOverflows:
    case Operation::NegOverflows:
    case Operation::Equal:
    case Operation::Less:
    case Operation::RealLess:
    case Operation::RealLessEqual:
    case Operation::RealEqual:
    case Operation::RealMaybeEqual:
    case Operation::PointerEqual:
    case Operation::PointerLess:
      return true;
    default:
      return false;
  }
}

/// The object whose tag a primitive gives, or kNone. MLton gets a tag by shifting the header.
OperandId tagged_object(const Program& program, const Statement& statement) {
  const Operation operation = primitives()[statement.id].operation;
  const auto args = program[statement.args];
  if (operation == Operation::Tag) return args[0];
  if (operation != Operation::ShiftRight) return kNone;
  const Operand& word = program.operands[args[0]];
  const Operand& count = program.operands[args[1]];
  const bool is_header = word.kind == Operand::Kind::Offset && word.value == kHeaderOffset &&
                         program.is_objptr(program.operands[word.base].type);
  return is_header && count.kind == Operand::Kind::Constant && count.value == 1 ? word.base : kNone;
}

}  // namespace

const Statement* primitive_that_sets(const Program& program, const Block& block, OperandId variable) {
  const Operand& wanted = program.operands[variable];
  if (!wanted.is_variable()) return nullptr;
  const auto statements = program[block.statements];
  const auto last = std::find_if(statements.rbegin(), statements.rend(), [&](const Statement& statement) {
    return statement.destination != kNone &&
           program.same_variable(program.without_casts(statement.destination), wanted);
  });
  return last != statements.rend() && last->kind == Statement::Kind::Primitive ? &*last : nullptr;
}

void check_coverage(const Cursor& at, const Block& block) {
  const Program& program = at.program;
  const OperandId test = program[block.transfer.args][0];
  const auto covers = [&](std::uint64_t value) {
    return std::ranges::binary_search(program[block.transfer.cases], value, {}, [&](const Case& each) {
      return static_cast<std::uint64_t>(program.operands[each.value].value);
    });
  };
  if (program.operands[test].kind == Operand::Kind::Constant && !covers(program.operands[test].value))
    at.fail("the switch has no default, and no case for {}", at.operand(test));
  const Statement* source = primitive_that_sets(program, block, test);
  if (source == nullptr) return;
  if (is_comparison(primitives()[source->id].operation) && !(covers(0) && covers(1)))
    at.fail("the switch has no default, and no case for {}, which a comparison may give", covers(0) ? 1 : 0);
  const OperandId object = tagged_object(program, *source);
  if (object == kNone) return;
  for (const ObjectTypeId type : program.type_of(object).parts) {
    if (!covers(type)) at.fail("the switch has no default, and no case for {}", program.object_types[type].name);
  }
}

}  // namespace kiloton::machine::checking
