// Drops each parameter that is unused, or that every caller gives the same constant. A recursive call that passes a
// parameter on in its own place counts neither as a use nor as a value.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

struct Parameter {
  std::uint32_t uses = 0;
  const Function* giver = nullptr;  // a caller, and what it passes
  Value given = kNone;
  bool varies = false;

  bool is_needed() const { return uses != 0 && (varies || giver == nullptr); }
};

void note_argument(Parameter& parameter, const Function& caller, Value arg) {
  const Inst& inst = caller[arg];
  if (parameter.giver == nullptr) {
    parameter.giver = &caller;
    parameter.given = arg;
  }
  const Inst& first = (*parameter.giver)[parameter.given];
  if (!has(inst.op, kFloating) || inst.op != first.op || inst.aux != first.aux || inst.imm != first.imm)
    parameter.varies = true;
}

template <typename AnyModule, typename Visit>
void for_each_call(AnyModule& module, const Visit& visit) {
  for (auto& caller : module.functions) {
    for (const Block& block : caller.blocks) {
      if (calls_function(caller[block.terminator])) visit(caller, caller[block.terminator]);
    }
  }
}

void keep_needed(Values& values, const std::vector<Parameter>& parameters) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (parameters[i].is_needed()) values[kept++] = values[i];
  }
  values.resize(kept);
}

}  // namespace

void drop_arguments(Module& module, unsigned /*jobs*/) {
  std::vector<std::vector<Parameter>> parameters(module.functions.size());
  for (FunctionId id = 0; id < parameters.size(); ++id) {
    const std::vector<std::uint32_t> uses = count_uses(module.functions[id]);
    for (const Value param : module.functions[id].blocks[kEntry].params) parameters[id].push_back({uses[param]});
  }
  for_each_call(module, [&](const Function& caller, const Inst& call) {
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if (&caller == &module.functions[call.aux] && call.args[i] == caller.blocks[kEntry].params[i]) {
        --parameters[call.aux][i].uses;
      } else {
        note_argument(parameters[call.aux][i], caller, call.args[i]);
      }
    }
  });
  for_each_call(module, [&](Function& /*caller*/, Inst& call) { keep_needed(call.args, parameters[call.aux]); });
  for (FunctionId id = 0; id < parameters.size(); ++id) {
    Function& function = module.functions[id];
    for (std::size_t i = 0; i < parameters[id].size(); ++i) {
      const Parameter& parameter = parameters[id][i];
      if (parameter.uses == 0 || parameter.is_needed()) continue;
      const Inst given = (*parameter.giver)[parameter.given];
      replace(function, function.blocks[kEntry].params[i], function.floating(given));
    }
    keep_needed(function.blocks[kEntry].params, parameters[id]);
  }
}

}  // namespace kiloton::ssa
