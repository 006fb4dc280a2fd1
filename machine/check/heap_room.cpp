// A function of a dump, or one that spells out a heap check, must not allocate more than its checks make room for.
//
// Some edges fix the room: those from a check that passed, and those from a call that may collect. Along the others it
// flows, less what each block takes, and a block has the least that any edge brings. Blocks are taken in topological
// order of the flowing edges. Those that are left over lie in or after a loop with no check, and have no room.

#include <algorithm>
#include <optional>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

constexpr std::uint64_t kSlopBytes = 512;  // what a test of the limit alone vouches for
/// Amounts that are worked out at run time cannot be compared. One such check covers what follows it.
constexpr std::uint64_t kComputedRoom = UINT64_MAX;
constexpr std::uint64_t kComputedNeed = kComputedRoom / 2;

std::optional<std::uint64_t> constant(const Program& program, OperandId id) {
  const Operand& operand = program.operands[id];
  return operand.kind == Operand::Kind::Constant ? std::optional<std::uint64_t>(operand.value) : std::nullopt;
}

bool reads_a_limit(const Program& program, const Statement& statement) {
  if (statement.kind != Statement::Kind::Primitive) return false;
  const Operand& first = program.operands[program[statement.args][0]];
  const Operation operation = primitives()[statement.id].operation;
  return (operation == Operation::PointerLess && first.is(StateField::Limit)) ||
         (operation == Operation::PointerDiff && first.is(StateField::LimitPlusSlop));
}

/// The room that there is when the block's test gives 0, if it is a heap check.
std::optional<std::uint64_t> room_tested(const Program& program, const Block& block) {
  const Statement* test = primitive_that_sets(program, block, program[block.transfer.args][0]);
  if (test == nullptr) return std::nullopt;
  const auto args = program[test->args];
  const Operation operation = primitives()[test->id].operation;
  if (operation == Operation::PointerLess && program.operands[args[0]].is(StateField::Limit)) return kSlopBytes;
  const Statement* free_bytes = operation == Operation::Less ? primitive_that_sets(program, block, args[0]) : nullptr;
  if (free_bytes == nullptr || !reads_a_limit(program, *free_bytes)) return std::nullopt;
  return constant(program, args[1]).value_or(kComputedRoom);
}

std::optional<std::uint64_t> room_after(const Program& program, const Transfer& call) {
  if (call.kind == Transfer::Kind::Call) return 0;
  if (call.kind != Transfer::Kind::CCall) return std::nullopt;
  const CFunction& callee = program.c_functions[call.callee];
  if (!callee.has(CFunction::kMayCollect)) return std::nullopt;
  if (callee.ensures_bytes_free == kNone) return 0;
  const std::uint64_t asked = constant(program, program[call.args][callee.ensures_bytes_free]).value_or(kComputedRoom);
  const bool is_collect = callee.symbol != kNone && program.symbols[callee.symbol].name == "GC_collect";
  return is_collect ? std::max(asked, kSlopBytes) : asked;
}

/// Calls `visit` with the target of each edge, and the room that it fixes, if it does.
template <typename Visit>
void for_each_edge(const Program& program, const Block& block, const Visit& visit) {
  const Transfer& transfer = block.transfer;
  if (transfer.kind != Transfer::Kind::Switch) {
    return for_each_successor(program, transfer, [&](BlockId target) { visit(target, room_after(program, transfer)); });
  }
  std::optional<std::uint64_t> room_if_zero = room_tested(program, block);
  for (const Case& each : program[transfer.cases]) {
    visit(each.target, constant(program, each.value) == 0 ? std::exchange(room_if_zero, std::nullopt) : std::nullopt);
  }
  if (transfer.next != kNone) visit(transfer.next, room_if_zero);
}

class RoomChecker {
 public:
  explicit RoomChecker(Cursor& at)
      : at_(at), program_(at.program), room_(program_.blocks.size(), kComputedRoom), awaited_(room_.size()) {}

  void check(const Function& function) {
    room_[function.entry()] = 0;
    for (const BlockId id : function.blocks) {
      for_each_edge(program_, program_.blocks[id], [&](BlockId target, std::optional<std::uint64_t> fixed) {
        room_[target] = std::min(room_[target], fixed.value_or(kComputedRoom));
        awaited_[target] += fixed ? 0 : 1;
      });
    }
    std::vector<BlockId> ready;
    std::copy_if(function.blocks.begin(), function.blocks.end(), std::back_inserter(ready),
                 [&](BlockId id) { return awaited_[id] == 0; });
    while (!ready.empty()) {
      const BlockId id = ready.back();
      ready.pop_back();
      const std::uint64_t left = room_left(id, room_[id]);
      for_each_edge(program_, program_.blocks[id], [&](BlockId target, std::optional<std::uint64_t> fixed) {
        if (fixed) return;
        room_[target] = std::min(room_[target], left);
        if (--awaited_[target] == 0) ready.push_back(target);
      });
    }
    for (const BlockId id : function.blocks) {
      if (awaited_[id] != 0) room_left(id, 0);
    }
  }

 private:
  std::uint64_t room_left(BlockId id, std::uint64_t room) {
    const Block& block = program_.blocks[id];
    const auto take = [&](std::optional<std::uint64_t> bytes, Position position) {
      at_.block = id;
      at_.position = position;
      if (!bytes && room < kComputedNeed) at_.fail("expected a heap check of a computed size before this allocation");
      if (bytes > room) at_.fail("expected room for {} bytes, but the heap checks leave only {}", *bytes, room);
      room -= bytes.value_or(0);
    };
    for (const Statement& statement : program_[block.statements]) {
      if (statement.kind != Statement::Kind::New) continue;
      std::optional<std::uint64_t> size =
          statement.args.count == 0 ? 1 : constant(program_, program_[statement.args][0]);
      if (size) size = object_bytes(program_.object_types[statement.id], *size, program_.alignment);
      take(size, statement.position);
    }
    const Transfer& call = block.transfer;
    if (call.kind == Transfer::Kind::CCall && program_.c_functions[call.callee].bytes_needed != kNone)
      take(constant(program_, program_[call.args][program_.c_functions[call.callee].bytes_needed]), call.position);
    return room;
  }

  Cursor& at_;
  const Program& program_;
  std::vector<std::uint64_t> room_;
  std::vector<std::uint32_t> awaited_;  // flowing edges from blocks not yet taken
};

}  // namespace

void check_heap_room(Cursor& at) {
  const Program& program = at.program;
  // Allocation profiling may put a call of its own between a test and its switch.
  if (program.imports("GC_profileInc")) return;
  const auto has_check = [&](BlockId id) {
    return std::ranges::any_of(program[program.blocks[id].statements],
                               [&](const Statement& statement) { return reads_a_limit(program, statement); });
  };
  RoomChecker checker(at);
  for (const Function& function : program.functions) {
    if (!program.chunks.empty() || std::ranges::any_of(function.blocks, has_check)) checker.check(function);
  }
}

}  // namespace kiloton::machine::checking
