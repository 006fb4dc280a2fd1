#include "ssa/call_graph.h"

#include <algorithm>

namespace kiloton::ssa {

std::vector<std::vector<FunctionId>> find_callers(const Module& module) {
  std::vector<std::vector<FunctionId>> callers(module.functions.size());
  for (FunctionId id = 0; id < callers.size(); ++id) {
    const Function& function = module.functions[id];
    for (const Block& block : function.blocks) {
      if (calls_function(function[block.terminator])) callers[function[block.terminator].aux].push_back(id);
    }
  }
  return callers;
}

std::vector<bool> with_callers(const Module& module, const std::function<bool(const Function&)>& test) {
  const auto callers = find_callers(module);
  std::vector<bool> found(callers.size());
  std::vector<FunctionId> work;
  for (FunctionId id = 0; id < found.size(); ++id) {
    if (test(module.functions[id])) work.push_back(id);
  }
  while (!work.empty()) {
    const FunctionId id = work.back();
    work.pop_back();
    if (!found[id]) work.insert(work.end(), callers[id].begin(), callers[id].end());
    found[id] = true;
  }
  return found;
}

std::vector<bool> may_reach(const Module& module, const std::function<bool(const Inst&)>& test) {
  return with_callers(module, [&](const Function& function) {
    return std::ranges::any_of(function.blocks, [&](const Block& block) { return test(function[block.terminator]); });
  });
}

std::size_t weight_of(const Function& function, const Block& block) {
  std::size_t weight = 1 + function[block.terminator].args.size() / 2 + block.insts.size();
  for (const Value value : block.insts) {
    if (function[value].op == Op::Allocate) weight += 2 + function[value].args.size() / 2;
  }
  return weight;
}

std::size_t weight_of(const Function& function) {
  std::size_t weight = 0;
  for (const Block& block : function.blocks) weight += weight_of(function, block);
  return weight;
}

}  // namespace kiloton::ssa
