#include "tests/fuzz/mir/functions.h"

#include <fmt/format.h>

#include <cfenv>

#include "tests/fuzz/mir/body.h"
#include "tests/fuzz/mir/sweep.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

Types random_types(Dice& dice, const World& world, unsigned count) {
  Types types;
  while (types.size() < count) {
    const bool repeats = !types.empty() && dice.chance(45);
    types.push_back(dice.pick(repeats ? types : dice.chance(35) ? world.pointers : world.scalars));
  }
  return types;
}

void declare_variables(Body& body, const Operands& params) {
  body.code.readable = {body.fuel};
  body.code.tested.clear();
  body.variables = params;
  body.code.readable.insert(body.code.readable.end(), params.begin(), params.end());
  for (const TypeId type : random_types(body.dice, body.world, body.dice.pick({1, 3, 3, 6, 6, 12, 36}))) {
    const OperandId variable = body.code.new_variable(type);
    body.code.move(variable, body.value(type));
    body.variables.push_back(variable);
    body.code.readable.push_back(variable);
  }
}

void observe_some_variables(Body& body) {
  const unsigned percent = body.dice.pick({0, 30, 60, 100});
  for (const OperandId variable : body.variables) {
    if (body.dice.chance(percent)) body.dice.part([&] { body.world.observe(variable); });
  }
}

void write_general(Body& body, const Signature& signature) {
  const unsigned size = body.dice.pick({2, 6, 15, 15, 30, 60});
  if (size > 6 && body.dice.chance(30)) {  // a base case, to be tested at the call site
    body.code.if_then(body.code.op("Word#_equal", {body.fuel, body.code.like(body.fuel, 0)}),
                      [&] { body.code.return_values(body.values(signature.results)); });
  }
  for (unsigned done = 0; done < size; done += 10) {
    const Action write = [&] { body.statements(std::min(size - done, 10U)); };
    // Without handlers, few statements would be reached.
    if (body.dice.chance(35)) {
      write();
    } else {
      with_handler(body, write, [&](const Operands& thrown) { body.assign(thrown[0]); });
    }
  }
  observe_some_variables(body);
  body.code.return_values(body.values(signature.results));
}

void write_list_builder(Body& body, const Signature& signature) {
  Code& code = body.code;
  const World& world = body.world;
  const bool maps = signature.shape == Signature::Shape::Map;
  const OperandId source = maps ? code.copy(signature.variables[1]) : body.fuel;
  body.may_call = false;
  body.loop_depth = 1;
  code.if_then(
      maps ? body.world.is_object(source) : code.op("WordS#_lt", {code.like(source, 0), source}), [] {},
      [&] { code.return_values({body.dice.chance(50) ? code.constant(world.list, 1) : body.value(world.list)}); });
  const OperandId item = maps ? code.copy(code.field(source, 0)) : code.resize(source, kWord64);
  body.statements(body.dice.below(4), {item});
  const OperandId head = code.op("Word#_add", {item, body.value(kWord64)});
  Operands args = body.values(signature.params);
  args[maps ? 1 : 0] = maps ? code.field(source, 1) : code.op("Word#_sub", {source, code.like(source, 1)});
  if (body.dice.chance(25)) code.if_then(condition(body), [&] { code.tail_call(signature.entry, args); });
  const OperandId tail = code.new_variable(world.list);
  code.call({tail}, signature.entry, args);
  if (body.dice.chance(25)) body.statements(2, {head});
  code.return_values({code.construct(world.cons, {head, tail})});
}

void write_repeater(Body& body, const Signature& signature) {
  Code& code = body.code;
  const OperandId closure = code.copy(signature.variables[1]);
  body.may_call = false;
  body.loop_depth = 1;
  code.if_then(code.op("WordS#_lt", {body.fuel, code.like(body.fuel, 1)}),
               [&] { code.return_values(body.values(signature.results)); });
  body.size = body.dice.pick({6, 12, 24});
  match(body, closure);
  Operands args = body.values(signature.params);
  args[0] = code.op("Word#_sub", {body.fuel, code.like(body.fuel, 1)});
  args[1] = closure;
  Operands others = args;
  if (body.dice.chance(25)) {
    code.if_then(condition(body), [&] {
      others[1] = new_tree(body);
      code.tail_call(signature.entry, others);
    });
  }
  if (body.dice.chance(50)) return code.tail_call(signature.entry, args);
  const Operands results = code.new_variables(signature.results);
  code.call(results, signature.entry, args);
  observe_some_variables(body);
  code.return_values(results);
}

}  // namespace

Functions::Functions(Code& code, Dice& dice, World& world) : code_(code), dice_(dice), world_(world) {
  using Shape = Signature::Shape;
  // Functions share a few lists of results, or no tail call would fit.
  const std::vector<Types> results = {random_types(dice, world, 1),
                                      random_types(dice, world, dice.pick({0, 1, 2, 3, 19}))};
  for (unsigned left = 1 + dice.below(5); left > 0; --left) {
    const Shape shape =
        left == 1 || dice.chance(67) ? Shape::General : dice.pick({Shape::Tabulate, Shape::Map, Shape::Repeat});
    Types params = random_types(dice, world, dice.pick({0, 1, 2, 3, 4, 7, 25}));
    if (shape == Shape::Map) params.insert(params.begin(), world.list);
    if (shape == Shape::Repeat) params.insert(params.begin(), world.tree);
    params.insert(params.begin(), kWord32);
    const bool builds_list = shape == Shape::Tabulate || shape == Shape::Map;
    signatures_.push_back({shape, params, builds_list ? Types{world.list} : dice.pick(results), dice.word()});
  }
}

BlockId Functions::entry(std::size_t index) {
  Signature& signature = signatures_[index];
  if (signature.entry == kNone) {
    signature.variables = code_.new_variables(signature.params);
    signature.entry = code_.function("f", signature.variables, {.results = signature.results});
    undefined_.push_back(index);
  }
  return signature.entry;
}

void Functions::define_called() {
  while (!undefined_.empty()) {
    const std::size_t index = undefined_.back();
    undefined_.pop_back();
    const Signature& signature = signatures_[index];
    dice_.with_seed(signature.seed, [&] {
      code_.start(signature.entry);
      Body body = {code_, dice_, world_, *this, index, signature.variables[0]};
      declare_variables(body, {signature.variables.begin() + 1, signature.variables.end()});
      if (signature.shape == Signature::Shape::Repeat) return write_repeater(body, signature);
      (signature.shape == Signature::Shape::General ? write_general : write_list_builder)(body, signature);
    });
  }
}

BlockId add_case(Code& code, Dice& dice, std::uint64_t name) {
  World world(code, dice);
  Functions functions(code, dice, world);
  const BlockId entry = code.function(fmt::format("case{}", name), {}, {.raises = false});
  code.start(entry);
  code.c_call("printf", {code.string(fmt::format("case {}\n", name) + '\0')});
  code.c_call("fflush", {code.number(kWord64, 0)});
  Body body = {code, dice, world, functions, functions.all().size(), kNone};
  body.code.readable = {world.global(kWord32)};
  const auto observe_all = [&](const Operands& values) {
    for (const OperandId value : values) dice.part([&] { world.observe(value); });
  };
  // The last function runs three times, and then some of the others.
  for (std::size_t round = body.index + 2; round-- > 0;) {
    const auto call_one = [&] {
      observe_all(call(body, std::min(round, body.index - 1), code.number(kWord32, dice.below(4))));
    };
    if (round + 1 >= body.index || dice.chance(50)) dice.part([&] { with_handler(body, call_one, observe_all); });
  }
  const OperandId zero = code.c_call("fesetround", {code.number(kWord32, FE_TONEAREST)}, kWord32);
  dice.part([&] { sweep(code, dice, world, zero); });
  for (const Types& types : {kWords, kReals, world.pointers}) {
    for (const TypeId type : types) observe_all({world.global(type)});
  }
  code.c_call("printf", {code.string(std::string("%lx\n") + '\0'), world.hash});
  code.return_values({});
  functions.define_called();
  return entry;
}

}  // namespace kiloton::fuzz
