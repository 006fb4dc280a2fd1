#include <algorithm>
#include <cstddef>
#include <string_view>

#include "ssa/lower/lower.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

enum class Access : std::uint8_t { Get, Take, Set };  // to take is to get, and leave the filler

/// Its first argument is the address of kt_state.
struct Accessor {
  std::string_view name;
  Access access;
  std::int64_t offset;
};

constexpr Accessor kAccessors[] = {
    {"GC_getCurrentThread", Access::Get, offsetof(KtState, roots.current_thread)},
    {"GC_getSavedThread", Access::Take, offsetof(KtState, roots.saved_thread)},
    {"GC_setSavedThread", Access::Set, offsetof(KtState, roots.saved_thread)},
    {"GC_getCallFromCOpArgsResPtr", Access::Get, offsetof(KtState, call_from_c_operands)},
};

/// A front end may have declared the function in a way of its own.
const Accessor* accessor_for(const Module& module, const CFunction& callee) {
  const auto is_word = [](CType type) { return type.type == Type::Ptr || type.type == Type::I64; };
  for (const Accessor& accessor : kAccessors) {
    if (!module.is_named(callee, accessor.name) || callee.kind != CKind::Impure) continue;
    const bool sets = accessor.access == Access::Set;
    if (callee.params.size() == (sets ? 2 : 1) && std::ranges::all_of(callee.params, is_word) &&
        (sets ? callee.result.type == Type::None : is_word(callee.result)))
      return &accessor;
  }
  return nullptr;
}

void inline_accessor(Function& function, BlockId block, const Accessor& accessor, Value state) {
  const Value last_argument = function.terminator(block).args.back();
  const BlockId next = function.blocks[block].edges[0].target;
  Values results;
  for (const Value param : function.blocks[next].params) {
    results.push_back(
        function.append(block, {Op::Load, function[param].type, 0, kStateRegion, accessor.offset, {state}}));
  }
  if (accessor.access != Access::Get) {
    const Value stored = accessor.access == Access::Set ? last_argument : function.constant(Type::I64, KT_FILLER);
    function.append(block, {Op::Store, Type::None, 0, kStateRegion, accessor.offset, {state, stored}});
  }
  function.jump(block, next, std::move(results));
}

}  // namespace

void inline_accessors(Module& module, unsigned jobs) {
  std::vector<const Accessor*> accessors;
  for (const CFunction& callee : module.c_functions) accessors.push_back(accessor_for(module, callee));
  const SymbolId state = module.symbol("kt_state");
  parallel_for(module.functions.size(), jobs, [&](std::size_t index) {
    Function& function = module.functions[index];
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
      const Inst& last = function.terminator(block);
      if (const Accessor* accessor = last.op == Op::CallC ? accessors[last.aux] : nullptr)
        inline_accessor(function, block, *accessor, function.address(state));
    }
  });
}

}  // namespace kiloton::ssa
