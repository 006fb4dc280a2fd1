// Statements that call ML and C, and that leave the function.

#include <cfenv>

#include "tests/fuzz/mir/body.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

Operands arguments(Body& body, std::size_t index, OperandId fuel) {
  const Signature signature = body.functions.all()[index];
  Operands args = body.values(signature.params);
  args[0] = fuel;
  if (signature.shape == Signature::Shape::Tabulate && index != body.index) {
    args[0] = body.dice.chance(2) ? body.code.number(kWord32, 3000) : body.small(kWord32, 15);
  }
  if (signature.shape == Signature::Shape::Repeat) {
    args[0] = body.small(kWord32, 7);
    if (body.dice.chance(70)) args[1] = new_tree(body);
  }
  return args;
}

/// Runs `write` with the index of a function that may be called, and the fuel to give it.
void with_callee(Body& body, const std::function<void(std::size_t, OperandId)>& write) {
  Code& code = body.code;
  if (!body.may_call) return;
  if (body.index > 0 && (body.loop_depth > 0 || body.dice.chance(60))) {
    return write(body.dice.below(body.index),
                 body.loop_depth > 0 || body.dice.chance(30) ? code.like(body.fuel, 0) : body.fuel);
  }
  if (body.loop_depth > 0) return;
  code.if_then(code.op("WordS#_lt", {code.like(body.fuel, 0), body.fuel}), [&] {
    const std::size_t index = body.dice.chance(60) ? body.index : body.dice.below(body.functions.all().size());
    write(index, code.op("Word#_sub", {body.fuel, code.like(body.fuel, 1)}));
  });
}

void call_function(Body& body) {
  with_callee(body, [&](std::size_t index, OperandId fuel) {
    for (const OperandId result : call(body, index, fuel)) {
      if (body.dice.chance(85)) body.assign(result);
    }
  });
}

void tail_call(Body& body) {
  const std::vector<Signature>& all = body.functions.all();
  body.code.if_then(condition(body), [&] {
    with_callee(body, [&](std::size_t index, OperandId fuel) {
      if (all[index].results != all[body.index].results) return;
      const Operands args = arguments(body, index, fuel);
      body.code.tail_call(body.functions.entry(index), args);
    });
  });
}

void return_early(Body& body) {
  body.code.if_then(condition(body), [&] {
    body.code.if_then(condition(body),
                      [&] { body.code.return_values(body.values(body.functions.all()[body.index].results)); });
  });
}

void print_many(Body& body) {
  Code& code = body.code;
  if (body.loop_depth > 1) return;
  Operands args = {kNone};
  std::string format;
  for (unsigned count = body.dice.pick({1, 2, 7, 22}); count > 0; --count) {
    if (body.dice.chance(40)) {
      args.push_back(code.op("WordS#_rndToReal64", {body.value(kWord32)}));
      format += "%a ";
    } else {
      args.push_back(body.value(body.dice.pick({kWord32, kWord64})));
      format += code.type_of(args.back()) == kWord64 ? "%lx " : "%x ";
    }
  }
  args[0] = code.string(format + '\n' + '\0');
  code.c_call("printf", args);
}

void call_llabs(Body& body) {
  Code& code = body.code;
  const OperandId word = code.op("Word#_orb", {body.value(kWord64), code.number(kWord64, 1)});  // not the least
  body.assign(body.dice.chance(50) ? code.c_call("llabs", {word}, kWord64)
                                   : code.c_call("", {code.symbol("llabs"), word}, kWord64));
}

void round_otherwise(Body& body) {
  const int mode = body.dice.pick({FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO});
  body.code.c_call("fesetround", {body.code.number(kWord32, mode)}, kWord32);
}

void collect(Body& body) {
  Code& code = body.code;
  if (body.loop_depth > 0 || !body.may_call) return;
  const CFunctionId function = code.import("GC_collect", {{kCPointer}, {kWord64}, {kWord32}}, {},
                                           Symbol::Scope::Private, {.flags = CFunction::kReentrant});
  code.call_c(kNone, function, {code.gc_state(), code.number(kWord64, 0), code.number(kWord32, 1)});
}

}  // namespace

Operands call(Body& body, std::size_t index, OperandId fuel) {
  Code& code = body.code;
  const Operands args = arguments(body, index, fuel);
  Operands results = code.new_variables(body.functions.all()[index].results);
  if (body.handler == kNone) {
    code.call(results, body.functions.entry(index), args);
    return results;
  }
  const BlockId caught = code.block("caught", BlockKind::Handler, body.thrown);
  const BlockId rest = code.block("rest");
  code.call(results, body.functions.entry(index), args, caught);
  code.jump(rest);
  code.start(caught);
  code.jump(body.handler);
  code.start(rest);
  return results;
}

StatementKinds call_statements() {
  return {{14, call_function}, {4, tail_call},       {1, return_early}, {1, print_many},
          {1, call_llabs},     {1, round_otherwise}, {1, collect}};
}

}  // namespace kiloton::fuzz
