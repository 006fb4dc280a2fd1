// A signal's handler may run only where it could under MLton, whose checks come at the starts of blocks. Code relies on
// that. The Basis adds a finalizer with `list := entry :: !list`, and a handler that ran between that read and that
// write would have its own update of the list undone.
//
// Passes move the heads of loops, so those places are marked first. A pass that makes a loop of a call marks it too.

#include "ssa/cfg.h"
#include "ssa/lower/lower.h"

namespace kiloton::ssa {

void insert_polls(const Module& module, Function& function) {
  if (!module.handles_signals) return;
  const Cfg cfg(function);
  for (const BlockId block : cfg.order()) {
    if (!cfg.is_loop_head(block)) continue;
    std::vector<Value>& insts = function.blocks[block].insts;
    insts.insert(insts.begin(), function.make({.op = Op::Poll}));
  }
}

}  // namespace kiloton::ssa
