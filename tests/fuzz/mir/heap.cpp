// Statements that make, read and change objects.

#include "tests/fuzz/mir/body.h"

namespace kiloton::fuzz {

using namespace machine;

namespace {

Types field_types(const Code& code, TypeId pointer) {
  Types types;
  for (const Field& field : code.fields_of(pointer)) types.push_back(field.type);
  return types;
}

OperandId make(Body& body, TypeId type) {
  Code& code = body.code;
  const World& world = body.world;
  if (type == world.tree && body.dice.chance(20)) return code.constant(type, 1 + body.dice.below(2));
  const ObjectTypeId id = type == world.tree ? body.dice.pick({world.leaf, world.node}) : code.program().pointee(type);
  const Operands values = body.values(field_types(code, code.pointer_to({id})));
  if (code.program().object_types[id].kind == ObjectType::Kind::Normal) return code.construct(id, values);
  const OperandId array = code.new_variable(type);
  const OperandId length = body.small(kWord64, body.dice.pick({3, 15, 15, 15, 127}));
  code.allocate(array, id, {}, length);
  code.count_up(length, [&](OperandId index) {
    for (std::uint32_t i = 0; i < values.size(); ++i) code.move(code.element(array, index, i), values[i]);
  });
  return array;
}

/// Often a fresh object, so that loads can be forwarded, allocations removed and barriers tried.
OperandId object_of(Body& body, TypeId type) {
  if (!body.dice.chance(25)) return body.fixed(type);
  const OperandId object = body.code.new_variable(type);
  body.code.move(object, make(body, type));
  return object;
}

void allocate(Body& body) {
  const TypeId type = body.favourite(body.world.pointers);
  const OperandId object = make(body, type);
  body.code.move(body.place(type), object);
}

void read_or_write(Body& body, OperandId memory, bool is_mutable) {
  Code& code = body.code;
  const TypeId type = code.type_of(memory);
  if (!is_mutable || body.dice.chance(45)) {
    body.code.readable.push_back(code.copy(memory));
    body.assign(body.code.readable.back());
  } else if (code.is_word(type) && body.dice.chance(50)) {
    code.move(memory, code.op(body.dice.pick({"Word#_add", "Word#_sub", "Word#_xorb"}), {memory, body.value(type)}));
  } else {
    code.move(memory, code.program().is_objptr(type) ? object_of(body, type) : body.value(type));
  }
}

/// Goes back and forth between two objects that may be one.
void use_fields(Body& body) {
  const TypeId type = body.favourite(body.world.records);
  const std::vector<Field> fields = body.code.fields_of(type);
  if (fields.empty()) return;
  const Operands objects = {object_of(body, type), body.fixed(type)};
  const std::vector<unsigned> chosen = {body.dice.below(fields.size()), body.dice.below(fields.size())};
  body.code.readable.push_back(objects[0]);
  for (unsigned count = 1 + body.dice.below(4); count > 0; --count) {
    const unsigned field = body.dice.pick(chosen);
    read_or_write(body, body.code.field(body.dice.pick(objects), field), fields[field].is_mutable);
    body.statements(body.size / 4);
  }
}

void compare_pointers(Body& body) {
  const TypeId type = body.favourite(body.dice.chance(50) ? body.world.records : body.world.arrays);
  body.assign(body.code.apply("Word64_equal", {body.value(type), body.value(type)}));
  body.code.apply("MLton_touch", {body.value(type)});
}

void use_element(Body& body, OperandId array, OperandId index) {
  Code& code = body.code;
  const OperandId wide = code.resize(index, kWord64, true);
  const unsigned field = body.dice.below(code.fields_of(code.type_of(array)).size());
  const OperandId is_inside = code.op("WordU#_lt", {wide, code.length(array)});
  if (body.dice.chance(30)) {
    code.if_then(is_inside, [&] { read_or_write(body, code.element(array, wide, field), true); });
    return;
  }
  code.if_then(
      is_inside, [] {}, [&] { body.raise(); });
  read_or_write(body, code.element(array, wide, field), true);
}

void use_array(Body& body) {
  const TypeId type = body.favourite(body.world.arrays);
  const Operands arrays = {object_of(body, type), body.fixed(type)};
  const Operands indices = {body.dice.chance(15) ? body.world.constant(kWord64) : body.small(kWord32, 3),
                            body.small(kWord64, 1)};
  for (unsigned count = 1 + body.dice.below(3); count > 0; --count) {
    use_element(body, body.dice.pick(arrays), body.dice.pick(indices));
  }
}

/// The bounds are often, but not always, those of the first array.
void array_loop(Body& body) {
  Code& code = body.code;
  const Operands arrays = {object_of(body, body.favourite(body.world.arrays)),
                           body.fixed(body.favourite(body.world.arrays))};
  const TypeId type = body.dice.pick({kWord32, kWord32, kWord64});
  const OperandId length = code.resize(code.length(arrays[0]), type);
  const OperandId end = body.dice.chance(20)
                            ? body.small(type, 15)
                            : code.op("Word#_add", {length, code.number(type, body.dice.pick({0, 0, 0, -1, 1}))});
  const OperandId begin =
      body.dice.chance(70) ? code.number(type, body.dice.pick({0, 0, 0, 0, 1, -1})) : body.small(type, 3);
  const OperandId one = code.number(type, 1);
  const bool goes_up = body.dice.chance(75);
  const OperandId index = code.copy(goes_up ? begin : code.op("Word#_sub", {end, one}));
  code.loop([&](BlockId exit) {
    if (goes_up) code.leave_unless(code.op("WordS#_lt", {index, end}), exit);
    if (!goes_up) code.if_then(code.op("WordS#_lt", {index, begin}), [&] { code.jump(exit); });
    body.code.readable.push_back(index);
    for (unsigned count = 1 + body.dice.below(3); count > 0; --count) {
      body.dice.part([&] {
        const OperandId shift = body.dice.chance(50) ? one : body.small(type, 1);
        const char* operation = body.dice.pick({"add", "sub", "mul"});
        use_element(body, arrays[body.dice.chance(30) ? 1 : 0],
                    body.dice.chance(75) ? index : checked(body, operation, index, shift));
      });
    }
    if (body.dice.chance(60)) body.loop_body(exit, {});
    code.move(index, checked(body, goes_up ? "add" : "sub", index, code.number(type, body.dice.pick({1, 1, 1, 2}))));
  });
}

/// The plain loops that an optimiser may turn into a fill, a copy or vector code. The two arrays may be one.
void map_array(Body& body) {
  Code& code = body.code;
  const TypeId type = body.favourite(body.world.arrays);
  const OperandId to = object_of(body, type);
  const OperandId from = body.dice.chance(30) ? to : body.fixed(type);
  const Operands offsets = {body.small(kWord64, 1), body.small(kWord64, 1)};
  const OperandId count = code.op("Word#_sub", {code.length(to), code.number(kWord64, 1)});
  const TypeId element = code.fields_of(type)[0].type;
  const OperandId other = body.fixed(element);
  const auto copy_one = [&](OperandId index) {
    OperandId value = code.element(from, code.op("Word#_add", {index, offsets[1]}));
    if (body.dice.chance(20)) value = other;
    if (!code.program().is_objptr(element) && body.dice.chance(60)) {
      value = code.op(code.is_word(element) ? body.dice.pick({"Word#_add", "WordU#_mul", "Word#_xorb"})
                                            : body.dice.pick({"Real#_add", "Real#_mul"}),
                      {value, other});
    }
    code.move(code.element(to, code.op("Word#_add", {index, offsets[0]})), value);
  };
  code.if_then(code.op("WordU#_lt", {count, code.length(from)}), [&] {
    if (body.dice.chance(70)) return code.count_up(count, copy_one);
    code.apply("Sequence_copy", {to, offsets[0], from, offsets[1], count});
  });
  code.move(body.place(type), to);
}

void list_loop(Body& body) {
  Code& code = body.code;
  const OperandId rest = body.fixed(body.world.list);
  code.loop([&](BlockId exit) {
    code.leave_unless(body.world.is_object(rest), exit);
    body.loop_body(exit, {code.copy(code.field(rest, 0))});
    code.move(rest, code.field(rest, 1));
  });
}

void match_tree(Body& body) {
  const OperandId tree = body.code.new_variable(body.world.tree);
  const Action set = [&] { body.code.move(tree, object_of(body, body.world.tree)); };
  body.code.if_then(condition(body), set, set);
  match(body, tree);
}

}  // namespace

OperandId new_tree(Body& body) {
  const OperandId tree = body.code.new_variable(body.world.tree);
  body.code.move(tree, make(body, body.world.tree));
  return tree;
}

void match(Body& body, OperandId tree) {
  Code& code = body.code;
  const World& world = body.world;
  const BlockId join = code.block("join");
  const std::vector<Case> cases = {{code.number(kWord64, world.leaf), code.block("leaf")},
                                   {code.number(kWord64, world.node), code.block("node")}};
  code.if_then(
      body.world.is_object(tree), [] {},
      [&] {
        body.assign(code.cast(tree, kWord64));
        code.jump(join);
      });
  code.switch_on(code.apply("Object_tag", {tree}), cases);
  for (const ObjectTypeId type : {world.leaf, world.node}) {
    const OperandId object = code.cast(tree, code.pointer_to({type}));
    const auto write = [&] {
      const OperandId field = code.copy(code.field(object, type == world.leaf ? 0 : body.dice.below(3)));
      body.assign(field);
      body.nested({field});
    };
    code.arm(cases[type == world.leaf ? 0 : 1].target, write, join);
  }
  code.start(join);
}

StatementKinds heap_statements() {
  return {{8, allocate},   {7, use_fields}, {1, compare_pointers}, {3, use_array},
          {5, array_loop}, {2, map_array},  {2, list_loop},        {3, match_tree}};
}

}  // namespace kiloton::fuzz
