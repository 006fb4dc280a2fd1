// MLton's live lists are exact, and were made before MLton_touch was erased. So a pointer that is live into a block, is
// not read there and is not live out of it was touched there. One that is read may have been touched as well. That
// matters only if a finalizer could run between the read and the touch and free C memory that the block goes on to use,
// so only blocks that use C memory touch those too.

#include "machine/dump/touches.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>

namespace kiloton::machine {
namespace {

class TouchRestorer {
 public:
  explicit TouchRestorer(Tables& tables) : tables_(tables), program_(tables.program) {}

  void run() {
    const std::vector<Statement> old_pool = std::exchange(program_.statement_pool, {});
    for (Block& block : program_.blocks) {
      const auto statements = std::span(old_pool).subspan(block.statements.first, block.statements.count);
      find_touched(block, statements);
      const std::uint32_t first = next_id(program_.statement_pool);
      for (const Statement& statement : statements) {
        if (!touched_.empty() && statement.destination != kNone) touch_before_write(statement);
        program_.statement_pool.push_back(statement);
      }
      for (const OperandId variable : touched_) touch(variable, block.transfer.position);
      block.statements = {first, next_id(program_.statement_pool) - first};
    }
  }

 private:
  /// Of a slot or a pointer temporary.
  std::int64_t place_of(OperandId id) const {
    const Operand& operand = program_.operands[id];
    return operand.kind == Operand::Kind::Slot ? operand.value : ~operand.value;
  }

  bool is_pointer_variable(OperandId id) const {
    return program_.operands[id].is_variable() && program_.is_objptr(program_.operands[id].type);
  }

  bool is_c_memory(OperandId id) const {
    const Operand& operand = program_.operands[id];
    return operand.is_memory() && program_.operands[operand.base].type == kCPointer &&
           !program_.operands[operand.base].is(StateField::CardMap);
  }

  void find_touched(const Block& block, std::span<const Statement> statements) {
    boost::unordered_flat_set<std::int64_t> explained;
    bool uses_c_memory = false;
    const auto note = [&](OperandId id) {
      if (is_pointer_variable(id)) explained.insert(place_of(id));
      uses_c_memory |= is_c_memory(id);
    };
    const auto note_parts = [&](OperandId id) { for_each_part(program_, id, note); };
    for (const Statement& statement : statements) {
      for_each_input(program_, statement, note_parts);
      uses_c_memory |= statement.destination != kNone && is_c_memory(statement.destination);
    }
    for (const OperandId arg : program_[block.transfer.args]) note_parts(arg);
    if (uses_c_memory) explained.clear();
    for_each_successor(program_, block.transfer, [&](BlockId target) {
      for (const OperandId variable : program_[*program_.blocks[target].live]) note(variable);
    });
    touched_.clear();
    for (const auto list : {*block.live, block.params}) {
      for (const OperandId variable : program_[list]) {
        if (is_pointer_variable(variable) && !explained.contains(place_of(variable))) touched_.push_back(variable);
      }
    }
  }

  void touch_before_write(const Statement& statement) {
    const Operand& place = program_.without_casts(statement.destination);
    const std::int64_t end = place.value + program_.types[place.type].bytes();
    std::erase_if(touched_, [&](OperandId id) {
      const Operand& variable = program_.operands[id];
      const bool overlaps = place.kind == Operand::Kind::Slot
                                ? variable.value < end && place.value < variable.value + program_.type_of(id).bytes()
                                : variable.value == place.value;
      if (variable.kind != place.kind || !overlaps) return false;
      touch(id, statement.position);
      return true;
    });
  }

  void touch(OperandId variable, Position position) {
    program_.statement_pool.push_back(
        {.kind = Statement::Kind::Primitive, .id = touch_, .args = tables_.single(variable), .position = position});
  }

  Tables& tables_;
  Program& program_;
  PrimitiveId touch_ = *find_primitive("MLton_touch");
  std::vector<OperandId> touched_;
};

}  // namespace

void restore_touches(Tables& tables) { TouchRestorer(tables).run(); }

}  // namespace kiloton::machine
