// Moves a computation, a load of an immutable field or an allocation down to the last block that all its uses share, so
// that other paths skip it. Nothing sinks into a loop or past a call, so no object stays alive for longer.

#include <algorithm>
#include <utility>

#include "ssa/builder.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

/// Operands stay live all the way down, so a long chain that sank far would need more registers than there are.
constexpr std::uint32_t kMostLevels = 24;

std::vector<std::uint32_t> find_levels(const Cfg& cfg, const Dominators& dominators) {
  std::vector<std::uint32_t> level(cfg.size(), 0);
  for (const BlockId id : dominators.preorder()) level[id] = id == kEntry ? 0 : level[dominators.parent(id)] + 1;
  return level;
}

bool can_sink(const Inst& inst) {
  return has(inst.op, kPure) || inst.op == Op::Allocate || (inst.op == Op::Load && inst.aux == kImmutableRegion);
}

/// Takes one value to the next, as a counter or a walk along a list does.
bool is_step(const Function& function, const Inst& inst) {
  return inst.op == Op::Add ? function.is_constant(inst.args[1])
                            : inst.op == Op::Load && inst.args.size() == 1 && inst.type == Type::Ptr;
}

/// Finds the values that take the place of their own operand in a loop: sums passed on, and loads passed to a parameter
/// from which the same field is loaded and passed on.
std::vector<bool> find_successors(const Function& function) {
  std::vector<std::uint64_t> fields_passed(function.values.size(), 0);
  std::vector<bool> succeeds(function.values.size());
  for (const bool is_second_sweep : {false, true}) {
    for (const Block& block : function.blocks) {
      for (const Edge& edge : block.edges) {
        for (std::size_t i = 0; i < edge.args.size(); ++i) {
          const Inst& inst = function[edge.args[i]];
          if (!can_sink(inst) || !is_step(function, inst)) continue;
          const std::uint64_t field = std::uint64_t{1} << (static_cast<std::uint64_t>(inst.imm) / 8 % 64);
          fields_passed[inst.args[0]] |= field;
          const bool goes_on =
              inst.op == Op::Add || (fields_passed[function.blocks[edge.target].params[i]] & field) != 0;
          if (is_second_sweep && goes_on) succeeds[edge.args[i]] = true;
        }
      }
    }
  }
  return succeeds;
}

/// A successor that comes after the other uses of its operand can take over the operand's register.
void delay_successors(Function& function) {
  const std::vector<bool> succeeds = find_successors(function);
  std::vector<BlockId> read_in(succeeds.size(), kNone);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Value>& insts = function.blocks[id].insts;
    // The branch's own test stays last, and may read a successor.
    const auto end = insts.end() - (!insts.empty() && function.terminator(id).args == Values{insts.back()} ? 1 : 0);
    for (auto value = insts.begin(); value != end; ++value) {
      for (const Value arg : function[*value].args) read_in[arg] = id;
    }
    const auto stays = [&](Value value) { return read_in[value] == id || !succeeds[value]; };
    if (!std::all_of(insts.begin(), end, stays)) std::stable_partition(insts.begin(), end, stays);
  }
}

}  // namespace

void sink(const Module& /*module*/, Function& function) {
  const Cfg cfg(function);
  const Dominators dominators(cfg);
  const std::vector<BlockId> stretch = find_stretches(function, cfg);
  const std::vector<std::uint32_t> level = find_levels(cfg, dominators);
  std::vector<BlockId> meeting(function.values.size(), kNone);  // the common dominator of the uses seen so far
  std::vector<std::vector<Value>> sunk(cfg.size());
  const auto note_uses = [&](const Values& args, BlockId user) {
    for (const Value arg : args) {
      if (can_sink(function[arg])) meeting[arg] = meeting[arg] == kNone ? user : dominators.common(meeting[arg], user);
    }
  };
  for (auto id = cfg.order().rbegin(); id != cfg.order().rend(); ++id) {
    Block& block = function.blocks[*id];
    note_uses(function[block.terminator].args, *id);
    for (const Edge& edge : block.edges) note_uses(edge.args, *id);
    for (auto value = block.insts.rbegin(); value != block.insts.rend(); ++value) {
      BlockId target = meeting[*value] == kNone ? *id : meeting[*value];
      while (stretch[target] != stretch[*id]) target = dominators.parent(stretch[target]);
      if (level[target] - level[*id] > kMostLevels) target = *id;
      // Every path meets at a join, so only a step of a counter gains by passing it.
      while (target != *id && cfg.predecessors(target).size() > 1 && !is_step(function, function[*value]))
        target = dominators.parent(target);
      note_uses(function[*value].args, target);
      if (target != *id) sunk[target].push_back(std::exchange(*value, kNone));
    }
    std::erase(block.insts, kNone);
  }
  for (const BlockId id : cfg.order()) {
    function.blocks[id].insts.insert(function.blocks[id].insts.begin(), sunk[id].rbegin(), sunk[id].rend());
  }
  delay_successors(function);
}

}  // namespace kiloton::ssa
