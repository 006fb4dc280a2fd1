#include "tests/fuzz/mir/body.h"

#include <algorithm>

namespace kiloton::fuzz {
namespace {

Operands of_type(const Code& code, const Operands& operands, TypeId type) {
  Operands found;
  std::copy_if(operands.begin(), operands.end(), std::back_inserter(found),
               [&](OperandId each) { return code.type_of(each) == type; });
  return found;
}

std::vector<void (*)(Body&)> weighted_statements() {
  std::vector<void (*)(Body&)> writers;
  for (const auto& kinds : {arithmetic_statements(), control_statements(), heap_statements(), call_statements()}) {
    for (const StatementKind kind : kinds) writers.insert(writers.end(), kind.weight, kind.write);
  }
  return writers;
}

}  // namespace

OperandId Body::place(TypeId type) {
  const Operands found = of_type(code, variables, type);
  return found.empty() || dice.chance(4) ? world.global(type) : dice.pick(found);
}

OperandId Body::value(TypeId type) {
  if (dice.chance(code.program().is_objptr(type) ? 5 : 20)) return world.constant(type);
  const Operands found = of_type(code, code.readable, type);
  if (found.empty() || dice.chance(4)) return world.global(type);
  return dice.chance(35) ? found.back() : dice.pick(found);
}

Operands Body::values(const Types& types) {
  Operands found;
  for (const TypeId type : types) found.push_back(value(type));
  return found;
}

TypeId Body::favourite(const Types& types) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    const TypeId type = code.type_of(dice.pick(code.readable));
    if (std::find(types.begin(), types.end(), type) != types.end()) return type;
  }
  return dice.pick(types);
}

OperandId Body::small(TypeId type, unsigned mask) {
  if (dice.chance(30)) return code.number(type, dice.below(mask + 1));
  const OperandId word = code.resize(value(favourite(kWords)), type);
  return code.op("Word#_andb", {word, code.number(type, mask)});
}

void Body::statements(unsigned total_size, const Operands& offered) {
  static const auto writers = weighted_statements();
  const unsigned outer_size = size;
  code.scoped([&] {
    code.readable.insert(code.readable.end(), offered.begin(), offered.end());
    for (unsigned left = total_size; left > 0;) {
      const unsigned share = std::min(left, dice.pick({1, 1, 1, 1, 2, 4, 4, 8}) + 0U);
      left -= share;
      dice.part([&] {
        size = share;
        dice.pick(writers)(*this);
      });
    }
  });
  size = outer_size;
}

void Body::loop_body(BlockId exit, const Operands& offered) {
  const BlockId outer_exit = std::exchange(loop_exit, exit);
  ++loop_depth;
  statements(size / 2 + (loop_depth == 1 ? 1 : 0), offered);
  --loop_depth;
  loop_exit = outer_exit;
}

void Body::raise() {
  const Operands raised = values(world.raised);
  if (handler == kNone) return code.raise(raised);
  for (std::size_t i = 0; i < raised.size(); ++i) code.move(thrown[i], raised[i]);
  code.jump(handler);
}

}  // namespace kiloton::fuzz
