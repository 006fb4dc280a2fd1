#include "codegen-amd64/switching.h"

#include "ssa/call_graph.h"
#include "ssa/text.h"

namespace kiloton::amd64 {
namespace {

/// Any system call may switch to the signal handler, but few do.
bool switches_by_choice(const ssa::Module& module, const ssa::Function& function) {
  int switches = 0;
  for (const ssa::Block& block : function.blocks) {
    const ssa::Inst& inst = function[block.terminator];
    if (inst.op != ssa::Op::CallC) continue;
    switches += module.switches_threads(module.c_functions[inst.aux]) ? 1 : 0;
    switches -= module.is_named(module.c_functions[inst.aux], "GC_startSignalHandler") ? 1 : 0;
  }
  return switches > 0;
}

}  // namespace

void write_call_by_jump(std::string& text, std::string_view label, std::string_view scratch) {
  ssa::put(text, "\tleaq 1f(%rip), %{0}\n\tpushq %{0}\n\t.cfi_adjust_cfa_offset 8\n", scratch);
  // An unwinder looks up the byte before a return address.
  ssa::put(text, "\tjmp {}\n\t.cfi_adjust_cfa_offset -8\n\tnop\n1:\n", label);
}

std::vector<bool> find_switchers(const ssa::Module& module) {
  return with_callers(module, [&](const ssa::Function& function) { return switches_by_choice(module, function); });
}

}  // namespace kiloton::amd64
