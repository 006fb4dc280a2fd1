#include "ssa/builder.h"
#include "ssa/lower/lower.h"

namespace kiloton::ssa {
namespace {

/// A front end may have declared the function in a way of its own.
bool reads_weak(const Module& module, const Inst& call, std::string_view name, Type result) {
  if (call.op != Op::CallC) return false;
  const CFunction& callee = module.c_functions[call.aux];
  return callee.kind == CKind::Impure && arithmetic_type(callee.result.type) == result && callee.params.size() == 2 &&
         arithmetic_type(callee.params[1].type) == Type::I64 && module.is_named(callee, name);
}

}  // namespace

void inline_weak_reads(const Module& module, Function& function) {
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const bool gets = reads_weak(module, function.terminator(block), "GC_weakGet", Type::I64);
    if (!gets && !reads_weak(module, function.terminator(block), "GC_weakCanGet", Type::I32)) continue;
    const Value weak = function.terminator(block).args[1];
    const auto load = [&](Type type, std::int64_t offset) {
      return function.append(block, {Op::Load, type, 0, kUnknownRegion, offset, {weak}});
    };
    Builder at(function, block);
    const BlockId landing = function.blocks[block].edges[0].target;
    const Value dead = at.word(2 * KT_TYPE_DEAD_WEAK + 1);  // lower than the header of any live weak
    Values results;
    for (const Value param : function.blocks[landing].params) {
      results.push_back(gets ? load(function[param].type, KT_WEAK_TARGET_OFFSET)
                             : at.binary(Op::LtU, dead, load(Type::I64, KT_HEADER_OFFSET)));
    }
    function.jump(block, landing, std::move(results));
  }
}

}  // namespace kiloton::ssa
