#include "tests/fuzz/mir/code.h"

#include "tests/fuzz/mir/reference_primitives.h"

namespace kiloton::fuzz {

using namespace machine;

OperandId Code::number(TypeId type, std::uint64_t bits) { return constant(type, low_bits(bits, bits_of(type))); }

OperandId Code::op(std::string_view pattern, const Operands& args) {
  std::string name(pattern);
  return apply(name.replace(name.find('#'), 1, std::to_string(bits_of(type_of(args[0])))), args);
}

OperandId Code::resize(OperandId word, TypeId type, bool is_signed) {
  if (type_of(word) == type) return word;
  return op((is_signed ? "WordS#_extdToWord" : "WordU#_extdToWord") + std::to_string(bits_of(type)), {word});
}

OperandId Code::copy(OperandId value) {
  const OperandId variable = new_variable(type_of(value));
  move(variable, value);
  return variable;
}

Operands Code::new_variables(const Types& types) {
  Operands variables;
  for (const TypeId type : types) variables.push_back(new_variable(type));
  return variables;
}

OperandId Code::construct(ObjectTypeId type, const Operands& values) {
  const OperandId object = new_variable(pointer_to({type}));
  allocate(object, type, inits(type, values));
  return object;
}

OperandId Code::c_call(std::string_view name, const Operands& args, TypeId result) {
  std::vector<CValue> types;
  for (const OperandId arg : args) types.push_back({type_of(arg)});
  const OperandId value = result == kUnit ? kNone : new_variable(result);
  call_c(value, import(name, types, {result}), args);
  return value;
}

void Code::arm(BlockId block, const Action& body, BlockId next) {
  start(block);
  scoped(body);
  if (is_open()) jump(next);
}

void Code::scoped(const Action& body) {
  const std::size_t counts[] = {readable.size(), computed.size(), tested.size()};
  body();
  readable.resize(counts[0]);
  computed.resize(counts[1]);
  tested.resize(counts[2]);
}

void Code::if_then(OperandId condition, const Action& then, const Action& otherwise) {
  const BlockId yes = block("then");
  const BlockId no = block("else");
  const BlockId join = block("join");
  branch(condition, yes, no);
  arm(yes, then, join);
  arm(no, otherwise, join);
  start(join);
}

void Code::loop(const std::function<void(BlockId)>& body) {
  const BlockId header = block("loop");
  const BlockId exit = block("exit");
  arm(
      header, [&] { body(exit); }, header);
  start(exit);
}

void Code::leave_unless(OperandId condition, BlockId exit) {
  const BlockId rest = block("stay");
  branch(condition, rest, exit);
  start(rest);
}

void Code::count_up(OperandId count, const std::function<void(OperandId)>& body) {
  const OperandId index = copy(like(count, 0));
  loop([&](BlockId exit) {
    leave_unless(op("WordS#_lt", {index, count}), exit);
    body(index);
    move(index, op("Word#_add", {index, like(index, 1)}));
  });
}

}  // namespace kiloton::fuzz
