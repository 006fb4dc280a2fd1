// Keeps a mutable field that an inner loop reads and writes in a register. The stores stay, so no exit needs mending,
// but no load waits for one. The field must be all that the loop writes of its region, and must have been touched
// before the loop, which shows that it is safe to load there.

#include <algorithm>
#include <boost/container/flat_map.hpp>

#include "ssa/builder.h"
#include "ssa/effects.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostFields = 4;
constexpr std::size_t kMostBlocks = 64;
constexpr int kMostBlocksBack = 32;

Type accessed_type(const Function& function, const Inst& access) {
  return access.op == Op::Load ? access.type : function[access.args.back()].type;
}

class Promoter {
 public:
  Promoter(const Module& module, Function& function)
      : module_(module), function_(function), flow_(function), home_(defining_blocks(function)) {}

  void run() {
    for (const Loop& loop : flow_.loops.all()) {
      if (!loop.innermost || loop.end - loop.begin > kMostBlocks) continue;
      std::vector<Inst> loads;
      for_each_inst(loop, [&](const Inst& inst) {
        const auto is_listed = [&](const Inst& load) { return load.aux == inst.aux; };
        if (inst.op == Op::Load && inst.aux >= kFirstMutableRegion && inst.scale == 0 && loads.size() < kMostFields &&
            is_invariant(loop, inst.args[0]) && std::none_of(loads.begin(), loads.end(), is_listed)) {
          loads.push_back(inst);
        }
      });
      for (const Inst& load : loads) {
        if (can_promote(loop, load)) promote(loop, load);
      }
    }
  }

 private:
  template <typename Visit>
  void for_each_inst(const Loop& loop, const Visit& visit) const {
    for (const BlockId block : flow_.loops.blocks(loop)) {
      for_each_definition(function_.blocks[block], [&](Value value) { visit(function_[value]); });
    }
  }

  bool is_invariant(const Loop& loop, Value value) const {
    return value >= home_.size() || home_[value] == kNone || !flow_.loops.contains(loop, home_[value]);
  }

  bool touches(const Inst& inst, const Inst& field) const {
    return (inst.op == Op::Load || inst.op == Op::Store) && inst.aux == field.aux && inst.scale == 0 &&
           inst.imm == field.imm && inst.args[0] == field.args[0] &&
           arithmetic_type(accessed_type(function_, inst)) == arithmetic_type(field.type);
  }

  bool can_promote(const Loop& loop, const Inst& field) const {
    bool is_alone = true;
    for_each_inst(loop, [&](const Inst& inst) {
      if (is_call(inst.op) || ((writes(module_, inst) & reads(field)) != 0 && !touches(inst, field))) is_alone = false;
    });
    BlockId before = flow_.dominators.parent(loop.header);
    for (int step = 0; is_alone && before != kNone && step < kMostBlocksBack;
         ++step, before = flow_.dominators.parent(before)) {
      const auto& insts = function_.blocks[before].insts;
      if (std::any_of(insts.begin(), insts.end(), [&](Value value) { return touches(function_[value], field); }))
        return true;
    }
    return false;
  }

  void promote(const Loop& loop, const Inst& field) {
    boost::container::flat_map<BlockId, Value> at_exit;
    for (const BlockId block : flow_.loops.blocks(loop)) {
      Value current = function_.add_param(block, field.type);
      for (const Value value : function_.blocks[block].insts) {
        if (!touches(function_[value], field)) continue;
        if (function_[value].op == Op::Store) {
          current = function_[value].args.back();
        } else {
          replace(function_, value, current);
        }
      }
      at_exit[block] = current;
    }
    for (const BlockId block : flow_.loops.blocks(loop)) {
      for (const EdgeRef way : flow_.cfg.predecessors(block)) {
        const Value passed =
            flow_.loops.contains(loop, way.from) ? at_exit[way.from] : function_.append(way.from, field);
        edge_at(function_, way).args.push_back(passed);
      }
    }
  }

  const Module& module_;
  Function& function_;
  Flow flow_;
  std::vector<BlockId> home_;
};

}  // namespace

void promote_fields(const Module& module, Function& function) {
  if (!module.handles_signals) Promoter(module, function).run();
}

}  // namespace kiloton::ssa
