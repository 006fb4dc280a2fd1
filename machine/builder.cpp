#include "machine/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "machine/idioms.h"
#include "machine/limits.h"
#include "machine/print.h"
#include "machine/tables.h"

namespace kiloton::machine {

struct Builder::Private : Tables {
  using Tables::Tables;

  TextMap names;  // each with the last suffix tried
  std::vector<Statement> statements;
  std::vector<Position> argument_positions;
  std::vector<bool> started;
  std::uint32_t variable_count = 0;
};

Builder::Builder(Source source) : private_(std::make_unique<Private>(std::move(source))) {
  for (const FixedObjectType& fixed : kFixedObjectTypeTable) {
    const ObjectTypeId id = declare_object(fixed.name, fixed.kind);
    if (fixed.element != kUnit) define_object(id, {{fixed.element}});
  }
  define_object(kThread, {{kWord64, true}, {kWord64, true}, {pointer_to({kStack}), true}});
}

Builder::~Builder() = default;

Program& Builder::program() const { return private_->program; }

void Builder::fail(const std::string& cause) const { throw Error(program().source, position_, cause); }

Program Builder::finish() {
  if (is_open_) fail(fmt::format("block {} does not end in a transfer", program().blocks[current_].name));
  for (BlockId id = 0; id < program().blocks.size(); ++id) {
    const Block& each = program().blocks[id];
    position_ = each.position;
    if (!private_->started[id]) fail(fmt::format("{} is not defined", each.name));
    if (program().main == kNone && each.kind == BlockKind::Func && each.name == "main") program().main = id;
  }
  return std::move(program());
}

std::string Builder::unique_name(std::string_view scope, std::string_view name) {
  const std::string key = fmt::format("{} {}", scope, name);
  std::string suffix;
  while (!private_->names.try_emplace(key + suffix, 1).second) suffix = fmt::format("_{}", ++private_->names[key]);
  return std::string(name) + suffix;
}

TypeId Builder::type(Type type) {
  if (type.kind == Type::Kind::Objptr && type.parts.empty()) fail("a pointer must be able to point to something");
  if (type.kind == Type::Kind::Packed) {
    type.bits = 0;
    for (const TypeId part : type.parts) {
      type.bits += program().types[part].bits;
      if (program().types[part].kind > Type::Kind::Real || type.bits > 64) fail(std::string(kPackedRule));
    }
  }
  if (type.bits > 64) fail("a type is wider than 64 bits");
  return private_->type(std::move(type));
}

TypeId Builder::pointer_to(std::vector<ObjectTypeId> objects) {
  return type({Type::Kind::Objptr, 64, std::move(objects)});
}

ObjectTypeId Builder::declare_object(std::string_view name, ObjectType::Kind kind) {
  std::vector<ObjectType>& types = program().object_types;
  if (types.size() == kMaxObjectTypes) fail(fmt::format("there are more than {} object types", kMaxObjectTypes));
  types.push_back({.name = unique_name("object", name), .kind = kind, .position = position_});
  return next_id(types) - 1;
}

void Builder::define_object(ObjectTypeId id, std::vector<Field> fields, std::optional<bool> has_identity) {
  ObjectType& object = program().object_types[id];
  std::uint64_t end = 0;
  std::uint32_t strictest = object.kind == ObjectType::Kind::Normal ? program().alignment : 1;
  for (Field& each : fields) {
    const std::uint32_t bytes = program().types[each.type].bytes();
    const std::uint32_t alignment = std::clamp(bytes, 1U, program().alignment);
    each.offset = static_cast<std::uint32_t>(align_up(end, alignment));
    end = each.offset + bytes;
    strictest = std::max(strictest, alignment);
    if (end > kMaxObjectBytes)
      fail(fmt::format("the fields of {} take more than {} bytes", object.name, kMaxObjectBytes));
  }
  object.fields = std::move(fields);
  object.bytes = static_cast<std::uint32_t>(align_up(end, strictest));
  object.has_identity = has_identity.value_or(object.is_mutable());
}

OperandId Builder::operand(const Operand& operand) { return private_->operand(operand); }

OperandId Builder::constant(TypeId type, std::uint64_t bits) {
  if (program().is_objptr(type)) return cast(private_->constant(kWord64, bits), type);
  return private_->constant(type, bits);
}

OperandId Builder::real(double value) { return constant(kReal64, std::bit_cast<std::uint64_t>(value)); }

OperandId Builder::variable(std::string_view name, TypeId type) { return private_->temporary(name, type); }

OperandId Builder::new_variable(TypeId type) {
  for (const std::size_t known = program().temporary_names.size();;) {
    const std::uint32_t name = private_->temporary_name(fmt::format("t'{}", private_->variable_count++));
    if (name == known) return operand({Operand::Kind::Temporary, type, name});
  }
}

OperandId Builder::cast(OperandId value, TypeId type) {
  return operand({.kind = Operand::Kind::Cast, .type = type, .base = value});
}

const Field& Builder::field_of(OperandId object, ObjectType::Kind kind, std::uint32_t number) const {
  const ObjectTypeId id = program().pointee(type_of(object));
  if (id == kNone || program().object_types[id].kind != kind) {
    fail(fmt::format("expected a pointer to one type of {}, found {}",
                     kind == ObjectType::Kind::Normal ? "object" : "sequence", show_type(program(), type_of(object))));
  }
  const ObjectType& type = program().object_types[id];
  if (number >= type.fields.size()) fail(fmt::format("{} has no field {}", type.name, number));
  return type.fields[number];
}

OperandId Builder::field(OperandId object, std::uint32_t number) {
  const Field& found = field_of(object, ObjectType::Kind::Normal, number);
  return at(found.type, object, static_cast<std::int32_t>(found.offset));
}

OperandId Builder::element(OperandId sequence, OperandId index, std::uint32_t field_number) {
  const Field& found = field_of(sequence, ObjectType::Kind::Sequence, field_number);
  const std::uint32_t stride = program().object_types[program().pointee(type_of(sequence))].bytes;
  return at(found.type, sequence, index, stride, static_cast<std::int32_t>(found.offset));
}

OperandId Builder::at(TypeId type, OperandId base, std::int32_t offset) {
  return operand({Operand::Kind::Offset, type, offset, base});
}

OperandId Builder::at(TypeId type, OperandId base, OperandId index, std::uint32_t scale, std::int32_t offset) {
  return operand({Operand::Kind::Element, type, offset, base, index, scale});
}

OperandId Builder::symbol(std::string_view name, Symbol::Scope scope) {
  return operand({Operand::Kind::Symbol, kCPointer, private_->symbol(name, scope)});
}

OperandId Builder::state(StateField field) { return private_->state(field); }

OperandId Builder::declare_static(std::string_view name, ObjectTypeId type) {
  program().statics.push_back({.name = unique_name("data", name), .type = type, .position = position_});
  // No earlier operand can be equal, so the index is spared.
  program().operands.push_back({Operand::Kind::Static, pointer_to({type}), next_id(program().statics) - 1});
  return next_id(program().operands) - 1;
}

void Builder::define_static(OperandId object, std::uint64_t length, const std::vector<Init>& inits,
                            std::optional<Heap> heap) {
  StaticObject& defined = program().statics[program().operands[object].value];
  const ObjectType& type = program().object_types[defined.type];
  if (type.kind == ObjectType::Kind::Normal && length != 1)
    fail(fmt::format("{} is not a sequence, so it has no length", type.name));
  defined.heap = heap.value_or(heap_for(program(), type));
  defined.length = length;
  defined.inits = private_->list(inits);
}

std::vector<Init> Builder::inits(ObjectTypeId type, const Operands& values, std::span<const Position> positions) const {
  const ObjectType& object = program().object_types[type];
  const std::size_t count = object.fields.size();
  if (object.kind == ObjectType::Kind::Sequence && count != 0 ? values.size() % count != 0 : values.size() != count) {
    fail(fmt::format("expected {} value{} for {}, found {}", count, count == 1 ? "" : "s", object.name, values.size()));
  }
  std::vector<Init> paired;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Field& each = object.fields[i % count];
    const std::uint64_t offset = i / count * object.bytes + each.offset;
    if (offset > kMaxStaticBytes) fail(fmt::format("the object takes more than {} bytes", kMaxStaticBytes));
    const Position position = i < positions.size() ? positions[i] : Position{};
    if (values[i] != kNone) paired.push_back({static_cast<std::uint32_t>(offset), each.type, values[i], position});
  }
  return paired;
}

OperandId Builder::string(std::string_view bytes, std::string_view name) {
  const OperandId object = declare_static(name, kString);
  define_static(object, bytes.size(), {});
  program().statics.back().bytes = bytes;
  return object;
}

OperandId Builder::int_inf(std::string_view decimal) {
  __extension__ using Wide = unsigned __int128;
  const bool is_negative = decimal.starts_with('-');
  const std::string_view digits = decimal.substr(is_negative ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
    fail("an IntInf constant must be in decimal");
  std::vector<std::uint64_t> limbs = {0};
  for (const char digit : digits) {
    Wide carry = digit - '0';
    for (std::uint64_t& limb : limbs) {
      carry += Wide{limb} * 10;
      limb = static_cast<std::uint64_t>(std::exchange(carry, carry >> 64U));
    }
    if (carry != 0) limbs.push_back(static_cast<std::uint64_t>(carry));
  }
  if (limbs.size() == 1 && limbs[0] < (std::uint64_t{1} << 62U) + (is_negative ? 1 : 0)) {
    return constant(pointer_to({kWord64Vector}), 2 * (is_negative ? -limbs[0] : limbs[0]) + 1);
  }
  Operands words = {constant(kWord64, is_negative ? 1 : 0)};
  for (const std::uint64_t limb : limbs) words.push_back(constant(kWord64, limb));
  const OperandId object = declare_static("integer", kWord64Vector);
  define_static(object, words.size(), inits(kWord64Vector, words));
  return object;
}

OperandId Builder::global(std::string_view name, TypeId type, OperandId initial) {
  program().globals.push_back({unique_name("data", name), type, initial, 0, position_});
  return operand({Operand::Kind::Global, type, next_id(program().globals) - 1});
}

CFunctionId Builder::import(std::string_view name, const std::vector<CValue>& args, CValue result, Symbol::Scope scope,
                            CFunction traits) {
  const auto c_type = [&](CValue value) { return CType{class_of(program().types[value.type]), value.is_signed}; };
  if (!name.empty()) traits.symbol = private_->symbol(name, scope);
  for (const CValue arg : args) {
    if (!name.empty() || !traits.args.empty()) traits.c_args.push_back(c_type(arg));
    traits.args.push_back(arg.type);
  }
  traits.result = result.type;
  if (result.type != kUnit) traits.c_result = c_type(result);
  return private_->c_function(traits);
}

Range<OperandId> Builder::list(const Operands& operands) { return private_->list(operands); }

BlockId Builder::function(std::string_view name, const Operands& params, const Exits& exits) {
  const BlockId entry = next_id(program().blocks);
  program().blocks.push_back({.name = unique_name("function", name),
                              .kind = BlockKind::Func,
                              .function = next_id(program().functions),
                              .exits = private_->exits(exits),
                              .params = list(params),
                              .position = position_});
  program().functions.push_back({{entry}});
  private_->started.push_back(false);
  return entry;
}

BlockId Builder::block(std::string_view name, BlockKind kind, const Operands& params) {
  if (current_ == kNone || kind == BlockKind::Func)
    fail("a block must be made inside a function that has been started");
  const FunctionId owner = program().blocks[current_].function;
  program().blocks.push_back({.name = unique_name(std::to_string(owner), name),
                              .kind = kind,
                              .function = owner,
                              .exits = program().blocks[current_].exits,
                              .params = list(params),
                              .position = position_});
  private_->started.push_back(false);
  return next_id(program().blocks) - 1;
}

void Builder::start(BlockId block) {
  Block& started = program().blocks[block];
  if (private_->started[block])
    fail(fmt::format("{} is already defined, on line {}", started.name, started.position.line));
  if (is_open_ && started.kind != BlockKind::Jump)
    fail(fmt::format("the block before {} does not end in a transfer", started.name));
  if (is_open_) jump(block);
  if (started.kind != BlockKind::Func) program().functions[started.function].blocks.push_back(block);
  started.position = position_;
  private_->started[block] = true;
  current_ = block;
  is_open_ = true;
}

void Builder::add_argument_position(Position position) { private_->argument_positions.push_back(position); }

Range<OperandId> Builder::argument_list(const Operands& args) {
  const Range<OperandId> listed = list(args);
  std::vector<Position>& given = private_->argument_positions;
  if (!given.empty() && given.size() == args.size()) {
    program().id_positions.resize(listed.first);
    program().id_positions.insert(program().id_positions.end(), given.begin(), given.end());
  }
  given.clear();
  return listed;
}

void Builder::add(Statement statement, const Operands& args) {
  if (!is_open_) fail("this follows a transfer, so it needs a label");
  const bool gives_value = statement.kind == Statement::Kind::Move || statement.kind == Statement::Kind::New;
  if (gives_value && statement.destination == kNone) fail("a move or an allocation needs a destination");
  statement.args = argument_list(args);
  statement.position = position_;
  private_->statements.push_back(statement);
}

void Builder::move(OperandId destination, OperandId source) { add({Statement::Kind::Move, destination}, {source}); }

void Builder::apply(OperandId destination, PrimitiveId primitive, const Operands& args) {
  add({Statement::Kind::Primitive, destination, primitive}, args);
}

PrimitiveId Builder::primitive_named(std::string_view name) const {
  const std::optional<PrimitiveId> primitive = find_primitive(name);
  if (!primitive) fail(fmt::format("there is no primitive {}", name));
  return *primitive;
}

OperandId Builder::apply(std::string_view primitive, const Operands& args) {
  const PrimitiveId id = primitive_named(primitive);
  const OperandId result = primitives()[id].result == kUnit ? kNone : new_variable(primitives()[id].result);
  apply(result, id, args);
  return result;
}

void Builder::allocate(OperandId destination, ObjectTypeId type, const std::vector<Init>& inits, OperandId length) {
  add({.kind = Statement::Kind::New, .destination = destination, .id = type, .inits = private_->list(inits)},
      length == kNone ? Operands{} : Operands{length});
}

void Builder::inline_asm(OperandId destination, InlineAsm code, const Operands& args) {
  add({Statement::Kind::Asm, destination, next_id(program().inline_asms)}, args);
  program().inline_asms.push_back(std::move(code));
}

void Builder::end(Transfer transfer, const Operands& args) {
  if (!is_open_) fail("this follows a transfer, so it needs a label");
  std::vector<Statement>& statements = private_->statements;
  fold_allocations(*private_, statements);
  const bool may_store_values = transfer.kind == Transfer::Kind::Raise && args.empty();
  transfer.args = argument_list(may_store_values ? fold_raised_values(*private_, statements) : args);
  transfer.position = position_;
  program().blocks[current_].statements = private_->list(statements);
  program().blocks[current_].transfer = transfer;
  statements.clear();
  is_open_ = false;
}

BlockId Builder::rest_of_block(std::string_view name, BlockKind kind, const Operands& params) {
  const BlockId rest = block(name, kind, params);
  program().blocks[rest].part_of = program().written_block(current_);
  return rest;
}

void Builder::call(const Operands& results, BlockId function, const Operands& args, BlockId handler) {
  const BlockId next = rest_of_block("after_" + program().blocks[function].name, BlockKind::Cont, results);
  end({.kind = Transfer::Kind::Call, .callee = function, .next = next, .handler = handler}, args);
  start(next);
}

void Builder::call_c(OperandId result, CFunctionId function, const Operands& args) {
  const BlockId next = rest_of_block("after_c", BlockKind::CReturn, result == kNone ? Operands{} : Operands{result});
  end({.kind = Transfer::Kind::CCall, .callee = function, .next = next}, args);
  start(next);
}

void Builder::branch(OperandId condition, BlockId if_nonzero, BlockId if_zero, BlockId likely) {
  if (program().type_of(condition).bits != 32)
    fail("expected w32 for a condition, found " + show_type(program(), type_of(condition)));
  switch_on(condition, {{constant(kWord32, 0), if_zero}}, if_nonzero, likely);
}

void Builder::switch_on(OperandId test, std::vector<Case> cases, BlockId otherwise, BlockId likely) {
  const auto bits_of = [&](Case each) { return static_cast<std::uint64_t>(program().operands[each.value].value); };
  std::stable_sort(cases.begin(), cases.end(), [&](Case a, Case b) { return bits_of(a) < bits_of(b); });
  end({.kind = Transfer::Kind::Switch, .next = otherwise, .cases = private_->list(cases), .likely = likely}, {test});
}

void Builder::arith(OperandId destination, std::string_view operation, const Operands& args, BlockId overflow,
                    BlockId success) {
  const std::optional<PrimitiveId> test = find_primitive(std::string(operation) + "P");
  if (!test) fail(fmt::format("there is no checked operation {}", operation));
  std::string wrapping(operation.substr(0, operation.rfind("Check")));
  if (!find_primitive(wrapping)) wrapping.erase(std::string_view("Word").size(), 1);  // only mul has a sign
  const OperandId overflows = new_variable(kWord32);
  apply(overflows, *test, args);
  apply(destination, primitive_named(wrapping), args);
  branch(overflows, overflow, success);
}

}  // namespace kiloton::machine
