// Statements that compute with words and reals, behind the same guards as in the Basis Library.

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "tests/fuzz/mir/body.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

constexpr bool is_number(TypeId type) { return type >= kWord8 && type <= kReal64; }

/// By result type. Those that libm implements are many and dull, so the others are listed several times.
std::map<TypeId, std::vector<PrimitiveId>> numeric_primitives() {
  std::map<TypeId, std::vector<PrimitiveId>> found;
  for (PrimitiveId id = 0; id < primitives().size(); ++id) {
    const Primitive& primitive = primitives()[id];
    if (!is_number(primitive.result) || !is_number(primitive.arguments[0])) continue;
    const bool is_plain = primitive.arguments.size() == 2 && primitive.arguments[0] == primitive.result;
    found[primitive.result].insert(found[primitive.result].end(),
                                   !primitive.libm_name.empty() ? 1
                                   : is_plain                   ? 6
                                                                : 2,
                                   id);
  }
  return found;
}

OperandId real_of(Code& code, TypeId type, double value) {
  return type == kReal64 ? code.real(value)
                         : code.number(type, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

/// Gives the condition under which the primitive is defined, or kNone if it always is.
OperandId guard(Body& body, const Primitive& primitive, Operands& args) {
  Code& code = body.code;
  const unsigned bits = code.bits_of(primitive.result);
  switch (primitive.operation) {
    case Operation::ShiftLeft:
    case Operation::ShiftRight:
      if (body.dice.chance(30)) return code.op("WordU#_lt", {args[1], code.number(kWord32, bits)});
      args[1] = body.small(kWord32, bits - 1);
      return kNone;
    case Operation::Quot:
    case Operation::Rem: {
      if (body.dice.chance(50)) args[1] = body.world.constant(primitive.result);
      OperandId bad = code.op("Word#_equal", {args[1], code.like(args[1], 0)});
      if (primitive.is_signed) {
        const OperandId is_least = code.op("Word#_equal", {args[0], code.like(args[0], 1ULL << (bits - 1))});
        const OperandId is_minus_one = code.op("Word#_equal", {args[1], code.like(args[1], UINT64_MAX)});
        bad = code.op("Word#_orb", {bad, code.op("Word#_andb", {is_least, is_minus_one})});
      }
      return code.op("Word#_equal", {bad, code.like(bad, 0)});
    }
    case Operation::RealToWord: {
      const double end = std::ldexp(1, static_cast<int>(primitive.is_signed ? bits - 1 : bits));
      const TypeId real = primitive.arguments[0];
      return code.op("Word#_andb", {code.op("Real#_le", {real_of(code, real, primitive.is_signed ? -end : 0), args[0]}),
                                    code.op("Real#_lt", {args[0], real_of(code, real, end)})});
    }
    case Operation::RealAsWord:  // a NaN's sign and payload are not defined
      return code.op("Real#_equal", {args[0], args[0]});
    case Operation::WordAsReal:  // nor is whether a signalling one is quietened
      args[0] = code.op("Word#_andb", {args[0], code.like(args[0], ~(1ULL << (bits - 3)))});
      return kNone;
    default:
      return kNone;
  }
}

/// A few primitives in a row, each often on the result of the one before.
void compute(Body& body) {
  static const auto by_result = numeric_primitives();
  for (unsigned count = 1 + body.dice.below(3); count > 0; --count) {
    const PrimitiveId id = body.dice.pick(by_result.at(body.favourite(body.world.scalars)));
    const Primitive& primitive = primitives()[id];
    Operands args = body.values(primitive.arguments);
    if (const OperandId is_defined = guard(body, primitive, args); is_defined != kNone) {
      body.code.if_then(is_defined, [&] { body.code.apply(body.place(primitive.result), id, args); });
      continue;
    }
    body.code.readable.push_back(body.code.apply(primitive.name, args));
    body.code.computed.emplace_back(id, args);
    if (count == 1 || body.dice.chance(30)) body.assign(body.code.readable.back());
  }
}

void compute_again(Body& body) {
  if (body.code.computed.empty()) return compute(body);
  const auto [id, args] = body.dice.pick(body.code.computed);
  body.code.apply(body.place(primitives()[id].result), id, args);
}

/// The food of algebraic rules: one word goes through operations with constants.
void chain(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(kWords);
  const OperandId start = body.value(type);
  OperandId word = start;
  for (unsigned count = 2 + body.dice.below(3); count > 0; --count) {
    if (body.dice.chance(15)) {
      word = code.resize(code.resize(word, body.dice.pick(kWords), body.dice.chance(50)), type, body.dice.chance(50));
    } else if (body.dice.chance(30)) {
      const char* shift = body.dice.pick({"Word#_lshift", "WordS#_rshift", "WordU#_rshift", "Word#_rol"});
      word =
          code.op(shift, {word, code.number(kWord32, body.dice.pick({1U, 3U, body.dice.below(code.bits_of(type))}))});
    } else {
      Operands args = {word, body.dice.chance(20) ? start : body.world.constant(type)};
      if (body.dice.chance(25)) std::swap(args[0], args[1]);
      word = code.op(body.dice.pick({"Word#_add", "Word#_sub", "WordS#_mul", "Word#_andb", "Word#_orb", "Word#_xorb"}),
                     args);
    }
  }
  body.code.readable.push_back(word);
  body.assign(word);
}

/// What the code of an untyped language does to its numbers and truth values, and some near misses.
void tag_and_untag(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(kWords);
  const auto shift = [&](const char* name, OperandId word) {
    return code.op(name, {word, code.number(kWord32, body.dice.pick({1, 1, 1, 2}))});
  };
  const auto with_tag = [&](const char* name, OperandId word) {
    return code.op(name, {word, code.number(type, body.dice.pick({1, 1, 1, 0, 2, 3, 5}))});
  };
  const char* right_shift = body.dice.pick({"WordS#_rshift", "WordU#_rshift"});
  OperandId word = body.dice.chance(50) ? code.resize(condition(body), type) : body.value(type);
  if (body.dice.chance(25)) word = shift(right_shift, word);
  word = body.dice.chance(50) ? code.op("Word#_add", {word, word}) : shift("Word#_lshift", word);
  word = with_tag(body.dice.pick({"Word#_add", "Word#_orb"}), word);
  body.world.observe(body.dice.chance(30) ? shift(right_shift, word)
                                          : with_tag(body.dice.pick({"Word#_equal", "Word#_andb"}), word));
}

void test_overflow(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(kWords);
  const Operands args = {body.value(type), body.dice.chance(40) ? body.small(type, 7) : body.value(type)};
  const std::string_view operation = body.dice.pick({"add", "add", "sub", "mul"});
  if (body.dice.chance(30)) return body.assign(checked(body, operation, args[0], args[1]));
  const OperandId result = code.new_variable(type);
  const BlockId overflow = code.block("overflow");
  const BlockId fits = code.block("fits");
  const BlockId join = code.block("join");
  const char sign = body.dice.pick({'S', 'S', 'U'});
  code.arith(result, fmt::format("Word{}{}_{}Check", sign, code.bits_of(type), operation), args, overflow, fits);
  for (const BlockId block : {overflow, fits}) {
    code.arm(
        block, [&] { block == fits ? body.assign(result) : body.nested({result}); }, join);
  }
  code.start(join);
}

void assume_range(Body& body) {
  Code& code = body.code;
  const OperandId word = body.small(body.favourite(kWords), 15);
  code.op(body.dice.pick({"WordS#_assumeRange", "WordU#_assumeRange"}),
          {word, code.like(word, 0), code.like(word, 15)});
  body.code.readable.push_back(word);
}

void through_c_pointer(Body& body) {
  Code& code = body.code;
  const OperandId start = code.apply("CPointer_fromWord", {body.value(kWord64)});
  const OperandId end = code.apply(body.dice.pick({"CPointer_add", "CPointer_sub"}), {start, body.value(kWord64)});
  code.apply("CPointer_prefetch", {end});
  const bool is_binary = body.dice.chance(75);
  body.assign(is_binary ? code.apply(body.dice.pick({"CPointer_diff", "CPointer_lt", "CPointer_equal"}), {start, end})
                        : code.apply("CPointer_toWord", {end}));
}

/// In a loop, this makes cycles of parallel moves.
void rotate_variables(Body& body) {
  const TypeId type = body.code.type_of(body.dice.pick(body.variables));
  OperandId hole = body.place(type);
  const OperandId first = body.code.copy(hole);
  for (unsigned count = 1 + body.dice.below(4); count > 0; --count) {
    const OperandId next = body.place(type);
    body.code.move(std::exchange(hole, next), next);
  }
  body.code.move(hole, first);
}

void observe(Body& body) { body.world.observe(body.dice.pick(body.code.readable)); }

}  // namespace

OperandId checked(Body& body, std::string_view operation, OperandId a, OperandId b) {
  const OperandId result = body.code.op(fmt::format("Word{}#_{}", operation == "mul" ? "S" : "", operation), {a, b});
  body.raise_if(body.code.op(fmt::format("WordS#_{}CheckP", operation), {a, b}));
  return result;
}

OperandId condition(Body& body) {
  if (!body.code.tested.empty() && body.dice.chance(15)) return body.dice.pick(body.code.tested);
  const TypeId type = body.favourite(body.world.scalars);
  const char* test = Code::is_real(type) ? body.dice.pick({"Real#_lt", "Real#_le", "Real#_equal", "Real#_qequal"})
                                         : body.dice.pick({"WordS#_lt", "WordS#_lt", "WordU#_lt", "Word#_equal"});
  Operands args = {body.value(type), body.dice.chance(40) ? body.world.constant(type) : body.value(type)};
  if (body.dice.chance(30)) std::swap(args[0], args[1]);
  return body.code.tested.emplace_back(body.code.op(test, args));
}

StatementKinds arithmetic_statements() {
  return {{30, compute},          {4, compute_again},    {10, chain},  {7, test_overflow}, {1, assume_range},
          {1, through_c_pointer}, {3, rotate_variables}, {8, observe}, {3, tag_and_untag}};
}

}  // namespace kiloton::fuzz
