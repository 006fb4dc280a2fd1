#include "ssa/effects.h"

#include <algorithm>

namespace kiloton::ssa {
namespace {

RegionSet c_call_writes(const Module& module, const Inst& call) {
  const CFunction& callee = module.c_functions[call.aux];
  if (callee.kind == CKind::Pure || callee.kind == CKind::Allocating) return 0;
  if (allocates_sequence(module, call)) return 0;
  // C reaches the heap only through the addresses that it is given.
  const auto is_address = [](CType param) { return param.type == Type::Ptr || param.type == Type::I64; };
  if (callee.kind == CKind::Impure && std::none_of(callee.params.begin(), callee.params.end(), is_address)) {
    return region_bit(kUnknownRegion) | kRoundingMode;
  }
  return kEveryRegion;
}

}  // namespace

bool allocates_sequence(const Module& module, const Inst& call) {
  if (call.op != Op::CallC || call.args.size() != kSequenceHeaderArgument + 1) return false;
  return module.is_named(module.c_functions[call.aux], "GC_sequenceAllocate");
}

RegionSet writes(const Module& module, const Inst& inst) {
  switch (inst.op) {
    case Op::Store:
      return inst.aux == kUnknownRegion ? ~kRoundingMode : region_bit(inst.aux);
    case Op::InlineAsm:
    case Op::Poll:
      return kEveryRegion;
    case Op::Call:
    case Op::TailCall:
      // A handler that runs on entry may write anything, or switch to a thread that does.
      return module.handles_signals ? kEveryRegion : module.functions[inst.aux].writes;
    case Op::CallC:
      return c_call_writes(module, inst);
    default:
      return 0;
  }
}

RegionSet writes(const Module& module, const Function& function, const Block& block) {
  RegionSet written = writes(module, function[block.terminator]);
  for (const Value value : block.insts) written |= writes(module, function[value]);
  return written;
}

}  // namespace kiloton::ssa
