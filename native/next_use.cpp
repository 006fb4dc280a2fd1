// The sets of live values are exact. Their distances come from two backward sweeps, the second of which sees round the
// back edges; they only guide choices.

#include "native/next_use.h"

#include <algorithm>

#include "ssa/liveness.h"

namespace kiloton::native {
namespace {

constexpr Distance kFarthest = 1U << 30U;

}  // namespace

NextUses::NextUses(const Code& code)
    : code_(code),
      home_(code.function.values.size(), kNone),
      on_entry_(code.blocks.size()),
      demands_(code.flow.loops.all().size()) {
  find_live_values();
  const ssa::Loops& loops = code.flow.loops;
  std::vector<Distance> next(home_.size(), kNever);
  std::vector<LiveValue> scratch;
  for (int sweeps = loops.all().empty() ? 1 : 2; sweeps > 0; --sweeps) {
    for (auto block = loops.order().rbegin(); block != loops.order().rend(); ++block) measure(*block, next, scratch);
  }
  for (ssa::LoopId loop = 0; loop < demands_.size(); ++loop) {
    if (loops[loop].parent == kNone || code.frequencies.is_cold(loops[loop].header)) continue;
    LoopDemands& outer = demands_[loops[loop].parent];
    outer.clobbered |= demands_[loop].clobbered;
    for (const bool real : {false, true})
      outer.pressure[real] = std::max(outer.pressure[real], demands_[loop].pressure[real]);
  }
}

void NextUses::find_live_values() {
  const auto& order = code_.flow.cfg.order();
  std::vector<bool> is_param(home_.size());
  for (const BlockId block : order) {
    for (const Value param : code_.function.blocks[block].params) {
      // A C call, which comes earlier, defines its landing's parameter.
      is_param[param] = home_[param] == kNone;
      if (is_param[param]) home_[param] = block;
    }
    for (const Instr& instr : code_.blocks[block].instrs) {
      const Value value = defined_value(instr);
      if (value == kNone) continue;
      home_[value] = block;
      is_param[value] = false;
    }
  }
  std::vector<std::pair<Value, BlockId>> distant_uses;
  std::vector<bool> is_used(home_.size());
  for (const BlockId block : order) {
    const auto use = [&](Value value, Reg = kNoReg) {
      is_used[value] = true;
      if (home_[value] != block && !code_.is_floating(value)) distant_uses.emplace_back(value, block);
    };
    for (const Instr& instr : code_.blocks[block].instrs) for_each_used_value(instr, use);
    for (const ssa::Edge& edge : code_.function.blocks[block].edges) {
      for (const Value arg : edge.args) use(arg);
    }
  }
  auto live = live_on_entry(code_.flow.cfg, home_, std::move(distant_uses));
  for (const BlockId block : order) {
    std::vector<Value> values = std::move(live[block]);
    const std::size_t inherited = values.size();
    for (const Value param : code_.function.blocks[block].params) {
      if (is_param[param] && is_used[param]) values.push_back(param);
    }
    if (values.size() != inherited) std::sort(values.begin(), values.end());
    on_entry_[block].reserve(values.size());
    for (const Value value : values) on_entry_[block].push_back({value, kFarthest});
  }
}

Distance NextUses::on_entry(BlockId block, Value value) const {
  const auto& live = on_entry_[block];
  const auto found =
      std::partition_point(live.begin(), live.end(), [&](LiveValue entry) { return entry.value < value; });
  return found != live.end() && found->value == value ? found->distance : kNever;
}

void NextUses::on_exit(BlockId block, std::vector<LiveValue>& live) const {
  live.clear();
  const auto& instrs = code_.blocks[block].instrs;
  const Instr& last_action =
      instrs[instrs.size() > 1 && instrs.back().clobbers == 0 ? instrs.size() - 2 : instrs.size() - 1];
  const bool loses_registers = last_action.clobbers == kEveryReg && !last_action.preserves;
  const ssa::Loops& loops = code_.flow.loops;
  for (const ssa::Edge& edge : code_.function.blocks[block].edges) {
    const bool leaves_loop = loops.of(block) != kNone && !loops.contains(loops[loops.of(block)], edge.target);
    const bool turns_cold = code_.frequencies.is_cold(edge.target) && !code_.frequencies.is_cold(block);
    const Distance toll = (leaves_loop ? kFar : 0) + (turns_cold ? 16 * kFar : 0) + (loses_registers ? 4 * kFar : 0);
    const auto add = [&](Value value, Distance distance) {
      live.push_back({value, std::min(std::min(distance, kFarthest) + toll, kFarthest)});
    };
    for (const LiveValue entry : on_entry_[edge.target]) {
      if (home_[entry.value] != edge.target) add(entry.value, entry.distance);
    }
    for (std::size_t i = 0; i < edge.args.size(); ++i) {
      const Value param = code_.function.blocks[edge.target].params[i];
      if (!code_.is_floating(edge.args[i])) add(edge.args[i], on_entry(edge.target, param));
    }
  }
}

/// `next` holds kNever throughout, before and after.
void NextUses::measure(BlockId block, std::vector<Distance>& next, std::vector<LiveValue>& scratch) {
  const auto& instrs = code_.blocks[block].instrs;
  LoopDemands demands;
  ByClass<int> live = {0, 0};
  const auto use = [&](Value value, Distance at) {
    const bool real = is_real(code_.function[value].type);
    if (next[value] == kNever) demands.pressure[real] = std::max(demands.pressure[real], ++live[real]);
    next[value] = std::min(next[value], at);
  };
  on_exit(block, scratch);
  for (const LiveValue entry : scratch) use(entry.value, static_cast<Distance>(instrs.size()) + entry.distance);
  for (auto position = static_cast<Distance>(instrs.size()); position-- > 0;) {
    const Instr& instr = instrs[position];
    const Value defined = defined_value(instr);
    if (defined != kNone && std::exchange(next[defined], kNever) != kNever)
      --live[is_real(code_.function[defined].type)];
    for_each_used_value(instr, [&](Value value, Reg fixed) {
      use(value, position);
      if (!instr.preserves) demands.clobbered |= bit(fixed);
    });
    if (!instr.preserves) demands.clobbered |= instr.clobbers;
  }
  for (LiveValue& entry : on_entry_[block])
    entry.distance = std::min(std::exchange(next[entry.value], kNever), kFarthest);

  const ssa::LoopId loop = code_.flow.loops.of(block);
  if (loop == kNone || (code_.frequencies.is_cold(block) && !code_.frequencies.is_cold(code_.flow.loops[loop].header)))
    return;
  demands_[loop].clobbered |= demands.clobbered;
  for (const bool real : {false, true})
    demands_[loop].pressure[real] = std::max(demands_[loop].pressure[real], demands.pressure[real]);
}

}  // namespace kiloton::native
