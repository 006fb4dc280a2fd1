#include "native/hints.h"

namespace kiloton::native {

Hints::Hints(const Code& code) : hints_(code.function.values.size()) {
  for (const BlockId block : code.flow.loops.order()) {
    const float frequency = code.frequencies.of(block);
    // Of two equal claims the first wins, since it is the less likely to lie beyond a call.
    const auto claim = [&](Value value, Value partner, Reg fixed, float share) {
      if (frequency * share > hints_[value].weight) hints_[value] = {partner, frequency * share, fixed};
    };
    constexpr float kTiedShare = 0.25F;  // The operand may well outlive the instruction.
    for (const Instr& instr : code.blocks[block].instrs) {
      for_each_used_value(instr, [&](Value value, Reg fixed) {
        if (fixed != kNoReg) claim(value, kNone, fixed, 1);
      });
      if (instr.form != nullptr && (instr.form->traits & kTied) != 0) {
        claim(instr.operands[0].value, instr.result.value, kNoReg, kTiedShare);
      }
    }
    for (const ssa::Edge& edge : code.function.blocks[block].edges) {
      for (std::size_t i = 0; i < edge.args.size(); ++i) {
        const Value param = code.function.blocks[edge.target].params[i];
        if (param != edge.args[i]) claim(edge.args[i], param, kNoReg, 2);
      }
    }
  }
}

Reg Hints::wanted(Value value) const {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps; ++step) {
    if (hints_[value].partner == kNone) return hints_[value].fixed;
    value = hints_[value].partner;
    if (hints_[value].settled != kNoReg) return hints_[value].settled;
  }
  return kNoReg;
}

}  // namespace kiloton::native
