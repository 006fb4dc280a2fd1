#include "tests/fuzz/mir/world.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiloton::fuzz {

using namespace machine;

World::World(Code& code, Dice& dice) : code_(code), dice_(dice) {
  scalars = {kWord8, kWord16, kWord32, kWord32, kWord64, kWord64, kReal32, kReal64};
  for (const TypeId type : scalars) {
    if (!globals_.contains(type)) globals_[type] = code.global("scalar", type, constant(type));
  }
  hash = code.global("hash", kWord64, code.number(kWord64, 0));

  cons = code.declare_object("Cons");
  leaf = code.declare_object("Leaf");
  node = code.declare_object("Node");
  list = code.pointer_to({cons});
  tree = code.pointer_to({leaf, node});
  code.define_object(cons, {{kWord64}, {list}});
  code.define_object(leaf, {{kWord64}});
  code.define_object(node, {{kWord64}, {tree}, {tree}});
  raised = {kWord64, list};
  examples_[list] = code.constant(list, 1);
  for (unsigned length = dice.below(5); length > 0; --length) examples_[list] = add_static(cons, 1);
  add_pointer_type(list, examples_[list]);
  examples_[tree] = add_static(leaf, 1);
  add_pointer_type(tree, add_static(node, 1));

  records.push_back(add_random_type(ObjectType::Kind::Normal, dice.below(4)));
  arrays.push_back(add_random_type(ObjectType::Kind::Sequence, 1));
  arrays.push_back(add_random_type(ObjectType::Kind::Sequence, dice.pick({1, 1, 2, 3})));
  records.push_back(add_random_type(ObjectType::Kind::Normal, dice.pick({2, 4, 7, 7, 7, 20, 20, 90})));
}

OperandId World::constant(TypeId type) {
  if (!code_.is_word(type) && !Code::is_real(type)) return examples_.at(type);
  const unsigned bits = code_.bits_of(type);
  if (Code::is_real(type)) {
    const double edge = std::ldexp(1, dice_.pick({-1074, -149, 7, 8, 15, 24, 31, 32, 53, 63, 64, 127, 1023}));
    const double size =
        dice_.pick({0.0, 0.1, 0.5, 1.0, 2.0, 2.5, 3.0, dice_.below(9999) / 7.0, edge, edge - 1, HUGE_VAL});
    const double real = dice_.chance(30) ? -size : size;
    return code_.number(
        type, bits == 64 ? std::bit_cast<std::uint64_t>(real) : std::bit_cast<std::uint32_t>(static_cast<float>(real)));
  }
  const std::uint64_t power = std::uint64_t{1} << dice_.pick({bits - 1, bits / 2, bits / 2 - 1, dice_.below(bits)});
  const std::uint64_t size =
      dice_.pick<std::uint64_t>({dice_.below(3), dice_.below(11), dice_.below(11), dice_.below(300), power,
                                 power + dice_.below(3) - 1, dice_.word()});
  return code_.number(type, dice_.chance(20) ? 0 - size : size);
}

OperandId World::add_static(ObjectTypeId type, unsigned length) {
  Operands values;
  for (unsigned i = 0; i < length; ++i) {
    for (const Field& field : std::vector(code_.program().object_types[type].fields)) {
      if (code_.program().types[field.type].kind != Type::Kind::Bits) values.push_back(constant(field.type));
    }
  }
  const OperandId object = code_.declare_static("example", type);
  code_.define_static(object, length, code_.inits(type, values));
  return object;
}

void World::add_pointer_type(TypeId type, OperandId example) {
  pointers.push_back(type);
  examples_[type] = code_.type_of(example) == type ? example : code_.cast(example, type);
  globals_[type] = code_.global("pointer", type, example);
  define_observer(type);
}

TypeId World::add_random_type(ObjectType::Kind kind, unsigned field_count) {
  const bool is_array = kind == ObjectType::Kind::Sequence;
  std::vector<Field> fields;
  while (fields.size() < field_count) {
    fields.push_back({dice_.pick(dice_.chance(25) ? pointers : scalars), is_array || dice_.chance(50)});
  }
  std::stable_partition(fields.begin(), fields.end(), [&](Field f) { return !code_.program().is_objptr(f.type); });
  const ObjectTypeId id = code_.declare_object(is_array ? "Array" : "Record", kind);
  code_.define_object(id, fields, true);
  const TypeId type = code_.pointer_to({id});
  add_pointer_type(type, add_static(id, is_array ? dice_.pick({0, 3, 9, 9, 21}) : 1));
  return type;
}

OperandId World::is_object(OperandId list_or_tree) {
  const OperandId tag = code_.op("Word#_andb", {code_.cast(list_or_tree, kWord64), code_.number(kWord64, 3)});
  return code_.op("Word#_equal", {tag, code_.like(tag, 0)});
}

OperandId World::bits_of(OperandId value) {
  const TypeId type = code_.type_of(value);
  if (!Code::is_real(type)) return code_.resize(value, kWord64, dice_.chance(50));
  const OperandId bits = code_.copy(code_.number(kWord64, 1));
  code_.if_then(code_.op("Real#_equal", {value, value}), [&] {
    code_.move(bits,
               code_.resize(code_.op(type == kReal32 ? "Real#_castToWord32" : "Real#_castToWord64", {value}), kWord64));
  });
  return bits;
}

void World::observe(OperandId value) {
  if (const auto found = observers_.find(code_.type_of(value)); found != observers_.end()) {
    return code_.call({}, found->second, {value});
  }
  const OperandId bits = bits_of(value);
  const OperandId turned = code_.op("Word#_rol", {hash, code_.number(kWord32, 5)});
  code_.move(hash, code_.op("Word#_add", {turned, bits}));
}

void World::observe_contents(OperandId object) {
  const TypeId type = code_.type_of(object);
  if (type != list && type != tree) {
    const auto count = static_cast<std::uint32_t>(code_.fields_of(type).size());
    if (code_.program().object_types[code_.program().pointee(type)].kind == ObjectType::Kind::Normal) {
      for (std::uint32_t i = 0; i < count; i += 1 + dice_.below(1 + count / 6)) observe(code_.field(object, i));
      return;
    }
    return code_.count_up(code_.length(object), [&](OperandId index) {
      for (std::uint32_t i = 0; i < count; ++i) observe(code_.element(object, index, i));
    });
  }
  // Shared subtrees could make a whole tree huge, so this follows one path.
  code_.loop([&](BlockId exit) {
    code_.leave_unless(is_object(object), exit);
    if (type == tree) {
      code_.if_then(code_.op("Word#_equal", {code_.apply("Object_tag", {object}), code_.number(kWord64, leaf)}), [&] {
        observe(code_.field(code_.cast(object, code_.pointer_to({leaf})), 0));
        code_.jump(exit);
      });
    }
    const OperandId cell = type == list ? object : code_.cast(object, code_.pointer_to({node}));
    observe(code_.field(cell, 0));
    code_.move(object, code_.field(cell, type == list ? 1 : 1 + dice_.below(2)));
  });
}

void World::define_observer(TypeId type) {
  const OperandId object = code_.new_variable(type);
  const BlockId observer = code_.function("observe", {object}, {.raises = false});
  code_.start(observer);
  observe_contents(object);
  code_.return_values({});
  observers_[type] = observer;
}

}  // namespace kiloton::fuzz
