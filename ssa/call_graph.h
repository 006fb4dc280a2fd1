#pragma once

#include <functional>
#include <vector>

#include "ssa/module.h"

namespace kiloton::ssa {

inline bool calls_function(const Inst& inst) { return inst.op == Op::Call || inst.op == Op::TailCall; }

/// For each function, the caller at each of its call sites.
std::vector<std::vector<FunctionId>> find_callers(const Module& module);

/// Calls `update` on every function, and again on the callers of each one for which it returns true.
template <typename Update>
void spread_to_callers(const Module& module, const Update& update) {
  const auto callers = find_callers(module);
  std::vector<FunctionId> work(callers.size());
  std::vector<bool> queued(callers.size(), true);
  for (FunctionId id = 0; id < work.size(); ++id) work[id] = id;
  for (std::size_t next = 0; next < work.size(); ++next) {
    const FunctionId id = work[next];
    queued[id] = false;
    if (!update(id)) continue;
    for (const FunctionId caller : callers[id]) {
      if (!queued[caller]) work.push_back(caller);
      queued[caller] = true;
    }
  }
}

/// The functions for which `test` holds, and all that may reach one by calls.
std::vector<bool> with_callers(const Module& module, const std::function<bool(const Function&)>& test);
/// The same for the functions in which `test` holds for some terminator.
std::vector<bool> may_reach(const Module& module, const std::function<bool(const Inst&)>& test);

/// A rough count of the machine instructions in a block or function.
std::size_t weight_of(const Function& function, const Block& block);
std::size_t weight_of(const Function& function);

}  // namespace kiloton::ssa
