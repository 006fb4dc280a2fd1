// Statements that branch and loop.

#include <set>

#include "tests/fuzz/mir/body.h"
#include "tests/fuzz/mir/reference_primitives.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

void branch(Body& body) {
  const Action nested = [&] { body.nested(); };
  body.code.if_then(
      condition(body), nested, body.dice.chance(50) ? nested : [] {});
}

void choose(Body& body) {
  const OperandId place = body.dice.pick(body.variables);
  const Action assign = [&] { body.code.move(place, body.value(body.code.type_of(place))); };
  body.code.if_then(condition(body), assign, assign);
}

void switch_on(Body& body, OperandId test, const std::set<std::uint64_t>& values, bool is_complete = false) {
  Code& code = body.code;
  const BlockId join = code.block("join");
  std::vector<BlockId> arms(1 + body.dice.below(std::min<std::size_t>(values.size() + 1, 7)));
  for (BlockId& arm : arms) arm = code.block("arm");
  std::vector<Case> cases;
  for (const std::uint64_t value : values) cases.push_back({code.like(test, value), kNone});
  for (std::size_t i = 0; i < cases.size(); ++i)
    cases[i].target = i + 1 < arms.size() ? arms[i + 1] : body.dice.pick(arms);
  if (is_complete) cases.back().target = arms[0];
  code.switch_on(test, cases, is_complete ? kNone : arms[0],
                 body.dice.chance(20) && !is_complete ? body.dice.pick(arms) : kNone);
  const OperandId place = body.place(body.favourite(kWords));
  for (const BlockId arm : arms) {
    const auto write = [&] {
      code.move(place, body.world.constant(code.type_of(place)));
      body.statements(body.size / arms.size() / 2, {test});
    };
    code.arm(arm, write, join);
  }
  code.start(join);
}

void wide_switch(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(kWords);
  const unsigned mask = body.dice.pick({1, 3, 3, 7, 7, 15, 63, 511});
  const OperandId base = body.dice.chance(50) ? code.number(type, 0) : body.world.constant(type);
  const std::uint64_t first = code.value_of(base);
  const std::uint64_t stride = body.dice.pick({1, 1, 1, 2, 1000});
  std::set<std::uint64_t> values = {body.dice.chance(30) ? code.value_of(body.world.constant(type)) : first};
  for (unsigned i = 0; i < mask; ++i)
    values.insert(low_bits(first + body.dice.below(mask + 1) * stride, code.bits_of(type)));
  const OperandId step = code.op("WordU#_mul", {body.small(type, mask), code.number(type, stride)});
  if (body.dice.chance(25)) {
    for (unsigned i = 0; i <= mask; ++i) values.insert(low_bits(first + i * stride, code.bits_of(type)));
    return switch_on(body, code.op("Word#_add", {base, step}), values, true);
  }
  switch_on(body, body.dice.chance(20) ? body.fixed(type) : code.op("Word#_add", {base, step}), values);
}

/// Paths set a flag, meet, and part again on it.
void merge_and_test(Body& body) {
  Code& code = body.code;
  const OperandId flag = code.new_variable(kWord32);
  const Action set = [&] {
    body.statements(body.size / 4);
    code.move(flag, body.dice.chance(80) ? code.like(flag, body.dice.below(3)) : body.small(kWord32, 3));
  };
  code.if_then(condition(body), set, set);
  body.statements(body.size / 4);
  switch_on(body, flag, {0, 1});
}

/// Counts up or down to a bound, perhaps across the edge of the type, where a checked step raises.
void counted_loop(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(kWords);
  const bool goes_up = body.dice.chance(70);
  const char* advance = goes_up ? "add" : "sub";
  const OperandId counter = code.copy(body.dice.chance(50) ? code.number(type, 0) : body.value(type));
  const OperandId end =
      code.op(goes_up ? "Word#_add" : "Word#_sub", {counter, body.small(type, body.loop_depth == 0 ? 15 : 3)});
  const enum Test { kEquality, kBefore, kNotPast } test = body.dice.pick({kEquality, kBefore, kBefore, kNotPast});
  const bool tests_last = test != kEquality && body.dice.chance(25);
  const OperandId step = code.number(type, test == kEquality ? 1 : body.dice.pick({1, 1, 1, 2, 3}));
  // Only a step of one that stops short of the bound is sure not to wrap.
  const bool may_wrap = test == kNotPast || tests_last || step != code.number(type, 1);
  const bool is_checked = may_wrap || body.dice.chance(50);
  const char* less = may_wrap || body.dice.chance(70) ? "WordS#_lt" : "WordU#_lt";
  code.loop([&](BlockId exit) {
    const auto leave_if_done = [&] {
      const Operands order = goes_up == (test == kBefore) ? Operands{counter, end} : Operands{end, counter};
      const OperandId outcome = code.op(test == kEquality ? "Word#_equal" : less, order);
      if (test == kBefore) return code.leave_unless(outcome, exit);
      code.if_then(outcome, [&] { code.jump(exit); });
    };
    if (!tests_last) leave_if_done();
    body.loop_body(exit, {counter});
    code.move(counter, is_checked ? checked(body, advance, counter, step)
                                  : code.op(std::string("Word#_") + advance, {counter, step}));
    if (tests_last) leave_if_done();
  });
  body.code.readable.push_back(counter);
}

/// A cycle of blocks that can be entered at any of them.
void irreducible_loop(Body& body) {
  Code& code = body.code;
  const OperandId left = code.copy(body.small(kWord32, 7));
  const BlockId exit = code.block("exit");
  const std::vector<BlockId> knots = {code.block("knot"), code.block("knot")};
  code.branch(condition(body), knots[0], knots[1]);
  for (std::size_t i = 0; i < knots.size(); ++i) {
    code.start(knots[i]);
    code.leave_unless(code.op("WordU#_lt", {code.like(left, 0), left}), exit);
    code.move(left, code.op("Word#_sub", {left, code.like(left, 1)}));
    body.loop_body(exit, {left});
    code.branch(code.op("WordU#_lt", {body.small(kWord8, 7), code.number(kWord8, 6)}), knots[1 - i],
                body.dice.pick(knots));
  }
  code.start(exit);
}

void break_out(Body& body) {
  if (body.loop_exit != kNone) body.code.leave_unless(condition(body), body.loop_exit);
}

void raise(Body& body) {
  body.code.if_then(condition(body), [&] { body.raise_if(condition(body)); });
}

void handle(Body& body) {
  with_handler(
      body, [&] { body.statements(body.size - 1); },
      [&](const Operands& thrown) { body.statements(body.size / 4, thrown); });
}

}  // namespace

void with_handler(Body& body, const Action& inside, const std::function<void(const Operands&)>& handle) {
  Code& code = body.code;
  const Operands thrown = code.new_variables(body.world.raised);
  const BlockId handler = code.block("handle");
  const BlockId join = code.block("join");
  // Nothing need raise, and then the handler's variables have no other definition.
  for (const OperandId variable : thrown) code.move(variable, body.world.constant(code.type_of(variable)));
  const Operands outer_thrown = std::exchange(body.thrown, thrown);
  const BlockId outer_handler = std::exchange(body.handler, handler);
  inside();
  code.jump(join);
  body.thrown = outer_thrown;
  body.handler = outer_handler;
  code.arm(
      handler, [&] { handle(thrown); }, join);
  code.start(join);
}

StatementKinds control_statements() {
  return {{8, branch},           {4, choose},    {3, wide_switch}, {3, merge_and_test}, {7, counted_loop},
          {2, irreducible_loop}, {2, break_out}, {1, raise},       {5, handle}};
}

}  // namespace kiloton::fuzz
