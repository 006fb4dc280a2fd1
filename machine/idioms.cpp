// MLton spells some operations as runs of statements. An allocation is
//
//   q = CPointer_add (Frontier, 8)        -- 24 for a sequence
//   p = Cast q
//   [p - 8] = header                      -- in 2018 this came first, as [Frontier] = header
//   Frontier = CPointer_add (Frontier, size)
//   [p + 0] = ...
//
// and a sequence also has its counter and length stored before the frontier moves. What does not match is left alone,
// and the checker then objects to its use of the frontier.

#include "machine/idioms.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "machine/limits.h"

namespace kiloton::machine {
namespace {

using Kind = Operand::Kind;

/// The second argument of `CPointer_add (field, ...)`, or null for any other statement.
const Operand* added_to(const Program& program, const Statement& statement, StateField field) {
  if (statement.kind != Statement::Kind::Primitive || statement.args.count != 2 || statement.destination == kNone) {
    return nullptr;
  }
  const auto args = program[statement.args];
  if (!program.operands[args[0]].is(field) || primitives()[statement.id].operation != Operation::PointerAdd) {
    return nullptr;
  }
  return &program.operands[args[1]];
}

class AllocationMatcher {
 public:
  AllocationMatcher(Tables& tables, std::span<const Statement> statements)
      : tables_(tables), program_(tables.program), rest_(statements) {}

  std::optional<Statement> match() {
    std::optional<std::int64_t> header = take_early_header();
    const std::optional<std::int64_t> prefix = frontier_plus();
    if (!prefix || rest_.size() < 2 || rest_[1].kind != Statement::Kind::Move) return std::nullopt;
    if (program_.without_casts(source_of(rest_[1])) != program_.operands[rest_[0].destination]) return std::nullopt;
    Statement made{.kind = Statement::Kind::New, .destination = rest_[1].destination, .position = rest_[1].position};
    object_ = program_.without_casts(made.destination);
    if (!object_.is_variable() && object_.kind != Kind::Global) return std::nullopt;
    rest_ = rest_.subspan(2);

    std::optional<std::int64_t> length;
    while (!rest_.empty() && place_in_object() != nullptr && place_in_object()->value < 0) {
      const Operand& value = program_.operands[source_of(rest_[0])];
      if (value.kind != Kind::Constant) return std::nullopt;
      if (place_in_object()->value == kHeaderOffset) header = value.value;
      if (place_in_object()->value == kLengthOffset) length = value.value;
      rest_ = rest_.subspan(1);
    }
    const std::optional<std::int64_t> size = frontier_plus();
    if (!header || !size || !program_.operands[rest_[0].destination].is(StateField::Frontier)) return std::nullopt;
    rest_ = rest_.subspan(1);

    made.id = checked_type(made.position, *header, length, *prefix, *size);
    if (length) made.args = tables_.single(tables_.constant(kWord64, *length));
    made.inits = take_inits(made.id, *size - *prefix);
    return made;
  }

  std::size_t statements_left() const { return rest_.size(); }

 private:
  OperandId source_of(const Statement& move) const { return program_[move.args][0]; }

  std::optional<std::int64_t> frontier_plus() const {
    const Operand* amount = rest_.empty() ? nullptr : added_to(program_, rest_[0], StateField::Frontier);
    return amount != nullptr && amount->kind == Kind::Constant ? std::optional(amount->value) : std::nullopt;
  }

  std::optional<std::int64_t> take_early_header() {
    if (rest_[0].kind != Statement::Kind::Move) return std::nullopt;
    const Operand& place = program_.operands[rest_[0].destination];
    if (place.kind != Kind::Offset || place.value != 0 || !program_.operands[place.base].is(StateField::Frontier)) {
      return std::nullopt;
    }
    const Operand& value = program_.operands[source_of(rest_[0])];
    if (value.kind != Kind::Constant) return std::nullopt;
    rest_ = rest_.subspan(1);
    return value.value;
  }

  /// Where the next statement stores, if that is in the new object.
  const Operand* place_in_object() const {
    if (rest_[0].kind != Statement::Kind::Move) return nullptr;
    const Operand& place = program_.operands[rest_[0].destination];
    return place.is_memory() && program_.without_casts(place.base) == object_ ? &place : nullptr;
  }

  ObjectTypeId checked_type(Position position, std::uint64_t header, std::optional<std::uint64_t> length,
                            std::uint64_t prefix, std::uint64_t size) const {
    const auto fail = [&](const std::string& cause) { throw Error(program_.source, position, cause); };
    if (header % 2 == 0 || header / 2 >= program_.object_types.size()) {
      fail(fmt::format("the new object's header, {:#x}, belongs to no object type", header));
    }
    const ObjectType& type = program_.object_types[header / 2];
    if (prefix != prefix_bytes(type) || length.has_value() != (type.kind == ObjectType::Kind::Sequence)) {
      fail(fmt::format("the words before the new object's fields do not suit its type, {}", type.name));
    }
    if (size > kMaxStaticBytes || length > kMaxStaticBytes) fail("the new object is too large to build in line");
    const std::uint64_t expected = object_bytes(type, length.value_or(1), program_.alignment);
    if (size != expected) {
      fail(fmt::format("expected the frontier to move by {} bytes for {}, found {}", expected, type.name, size));
    }
    return static_cast<ObjectTypeId>(header / 2);
  }

  bool mentions_object(OperandId id) const {
    bool found = false;
    for_each_part(program_, id,
                  [&](OperandId part) { found |= program_.same_variable(program_.operands[part], object_); });
    return found;
  }

  Range<Init> take_inits(ObjectTypeId type, std::uint64_t room) {
    const bool is_sequence = program_.object_types[type].kind == ObjectType::Kind::Sequence;
    Range<Init> inits{next_id(program_.init_pool), 0};
    for (std::uint64_t end = 0; !rest_.empty() && place_in_object() != nullptr; rest_ = rest_.subspan(1)) {
      const Operand& place = *place_in_object();
      if ((place.kind == Kind::Element) != is_sequence || mentions_object(source_of(rest_[0]))) break;
      std::uint64_t offset = place.value;
      if (is_sequence) {
        if (program_.operands[place.index].kind != Kind::Constant) break;
        offset += static_cast<std::uint64_t>(program_.operands[place.index].value) * place.scale;
      }
      if (offset < end || offset >= room) break;
      program_.init_pool.push_back({static_cast<std::uint32_t>(offset), place.type, source_of(rest_[0])});
      ++inits.count;
      end = offset + program_.types[place.type].bytes();
    }
    return inits;
  }

  Tables& tables_;
  Program& program_;
  std::span<const Statement> rest_;
  Operand object_;
};

}  // namespace

void fold_allocations(Tables& tables, std::vector<Statement>& statements) {
  std::size_t kept = 0;
  for (std::size_t next = 0; next < statements.size(); ++kept) {
    AllocationMatcher matcher(tables, std::span(statements).subspan(next));
    const std::optional<Statement> made = matcher.match();
    statements[kept] = made ? *made : statements[next];
    next = made ? statements.size() - matcher.statements_left() : next + 1;
  }
  statements.resize(kept);
}

std::vector<OperandId> fold_raised_values(Tables& tables, std::vector<Statement>& statements) {
  const Program& program = tables.program;
  const auto start = std::find_if(statements.begin(), statements.end(), [&](const Statement& statement) {
    const Operand* depth = added_to(program, statement, StateField::StackBottom);
    return depth != nullptr && depth->is(StateField::ExnStack);
  });
  if (start == statements.end()) return {};
  const OperandId handler_frame = start->destination;
  std::vector<std::pair<std::int64_t, OperandId>> stores;
  for (auto statement = statements.erase(start); statement != statements.end(); ++statement) {
    if (statement->destination == kNone) continue;
    const Operand place = program.operands[statement->destination];
    if (place.kind != Kind::Offset || place.base != handler_frame) continue;
    statement->destination = tables.temporary(fmt::format("raised{}", place.value), place.type);
    stores.emplace_back(place.value, statement->destination);
  }
  std::sort(stores.begin(), stores.end());
  std::vector<OperandId> values;
  values.reserve(stores.size());
  for (const auto& [offset, value] : stores) values.push_back(value);
  return values;
}

}  // namespace kiloton::machine
