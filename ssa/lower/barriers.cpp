#include <cstddef>

#include "ssa/builder.h"
#include "ssa/lower/lower.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

class BarrierWriter {
 public:
  BarrierWriter(Function& function, SymbolId state, std::uint32_t remember)
      : function_(function), state_(state), remember_(remember), home_(defining_blocks(function)) {}

  void run() {
    for (block_ = static_cast<BlockId>(function_.blocks.size()); block_-- > 0;) {
      rebuild_block(function_, block_, [&](Builder& at, Value value) {
        if (needs_barrier(function_[value])) write_barrier(at, function_[value]);
      });
    }
  }

 private:
  /// No collection can happen within a block.
  bool is_fresh(Value value) const {
    const Op op = function_[value].op;
    return (op == Op::Allocate || op == Op::AllocateSequence) && home_[value] == block_;
  }

  bool needs_barrier(const Inst& inst) const {
    return inst.op == Op::Store && inst.aux > kStateRegion && function_[inst.args.back()].type == Type::Ptr &&
           function_[inst.args[0]].type == Type::Ptr && !is_fresh(inst.args[0]);
  }

  Value load_state(Builder& at, std::size_t offset) {
    const Value state = function_.address(state_);
    return function_.append(at.block,
                            {Op::Load, Type::I64, 0, kStateRegion, static_cast<std::int64_t>(offset), {state}});
  }

  void write_barrier(Builder& at, Inst store) {
    const Edge done = {function_.add_block()};
    const Value object = store.args[0];
    const Value value = store.args.back();
    const Value young_start = load_state(at, offsetof(KtState, young_start));
    if (!is_fresh(value)) at.leave_if(at.binary(Op::LtU, value, young_start), true, done);
    // An immutable field is written only just after its object was made.
    const Likelihood is_young = store.aux == kImmutableRegion ? Likelihood::Likely : Likelihood::Unknown;
    at.leave_if(at.binary(Op::LtU, object, young_start), false, {done.target, {}, is_young});

    // Rotating moves a tag into the top bits, so one comparison asks both "a pointer?" and "young?".
    store.args.pop_back();
    const Value old = function_.append(at.block, {Op::Load, Type::I64, store.scale, store.aux, store.imm, store.args});
    const Value quarters = at.with_constant(Op::Ror, at.binary(Op::Sub, old, young_start), 2);
    const Value was_young = at.binary(Op::LtU, quarters, load_state(at, offsetof(KtState, young_quarters)));
    at.leave_if(was_young, true, {done.target, {}, Likelihood::Likely});
    if (!is_fresh(value)) {
      at.leave_if(at.with_constant(Op::Eq, at.with_constant(Op::And, value, KT_POINTER_TAG_MASK), 0), false, done);
    }
    Value slot = at.with_constant(Op::Add, object, store.imm);
    if (store.scale != 0) slot = at.binary(Op::Add, slot, at.with_constant(Op::Mul, store.args[1], store.scale));
    at.call_c(remember_, {slot});
    function_.jump(at.block, done.target);
    at.block = done.target;
  }

  Function& function_;
  SymbolId state_;
  std::uint32_t remember_;
  std::vector<BlockId> home_;
  BlockId block_ = kEntry;
};

}  // namespace

void insert_barriers(Module& module, unsigned jobs) {
  const SymbolId state = module.symbol("kt_state");
  const std::uint32_t remember = module.c_function({.symbol = module.symbol("kt_remember"), .params = {{Type::I64}}});
  parallel_for(module.functions.size(), jobs,
               [&](std::size_t index) { BarrierWriter(module.functions[index], state, remember).run(); });
}

}  // namespace kiloton::ssa
