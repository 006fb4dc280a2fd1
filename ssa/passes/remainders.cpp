// Where a function takes both a quotient and its remainder, the remainder is worked out from the quotient.

#include <set>
#include <tuple>

#include "ssa/builder.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {

void share_divisions(const Module& /*module*/, Function& function) {
  std::set<std::tuple<Op, Value, Value>> quotients;
  for (const Inst& inst : function.values) {
    if (inst.op == Op::DivS || inst.op == Op::DivU) quotients.emplace(inst.op, inst.args[0], inst.args[1]);
  }
  for (BlockId block = 0; block < function.blocks.size() && !quotients.empty(); ++block) {
    rebuild_block(function, block, [&](Builder& at, Value value) {
      if (function[value].op != Op::RemS && function[value].op != Op::RemU) return;
      const Op divide = function[value].op == Op::RemS ? Op::DivS : Op::DivU;
      const Value dividend = function[value].args[0];
      const Value divisor = function[value].args[1];
      if (!quotients.contains({divide, dividend, divisor})) return;
      const Value product = at.binary(Op::Mul, at.binary(divide, dividend, divisor), divisor);
      replace(function, value, at.binary(Op::Sub, dividend, product));
    });
  }
}

}  // namespace kiloton::ssa
