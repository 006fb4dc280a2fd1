// A check that passes leaves room for KT_HEAP_SLOP bytes. A forward walk tracks the least room that is left on any
// path, and puts a check just ahead of each allocation that might not fit. So paths that allocate nothing check
// nothing.

#include <algorithm>

#include "ssa/builder.h"
#include "ssa/lower/lower.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

class HeapChecker {
 public:
  HeapChecker(const Module& module, Function& function, SymbolId state, std::uint32_t collect)
      : module_(module), function_(function), state_(state), collect_(collect) {}

  void run() {
    const Cfg cfg(function_);
    std::vector<std::int64_t> room_at_exit(cfg.size(), 0);
    for (const BlockId block : cfg.order()) {
      room_ = block == kEntry ? 0 : KT_HEAP_SLOP;
      bool on_cycle = block == kEntry && makes_calls();
      for (const EdgeRef ref : cfg.predecessors(block)) {
        room_ = std::min(room_, room_at_exit[ref.from]);
        on_cycle = on_cycle || cfg.retreats(ref.from, block);
      }
      bool must_poll = on_cycle && module_.handles_signals;
      rebuild_block(function_, block, [&](Builder& at, Value value) {
        if (std::exchange(must_poll, false)) check(at, at.word(0));
        visit(at, value);
      });
      room_at_exit[block] = room_;
    }
  }

 private:
  bool makes_calls() const {
    return std::any_of(function_.blocks.begin(), function_.blocks.end(), [&](const Block& block) {
      return function_[block.terminator].op == Op::Call || function_[block.terminator].op == Op::TailCall;
    });
  }

  void check(Builder& at, Value bytes) {
    Builder slow(function_, function_.add_block());
    at.leave_if(at.emit(Op::HeapExhausted, Type::I32, {bytes}), true, {slow.block, {}, Likelihood::Unlikely});
    slow.call_c(collect_, {function_.address(state_), bytes, function_.constant(Type::I32, 0)});
    function_.jump(slow.block, at.block);
    room_ = KT_HEAP_SLOP;
  }

  void reserve(Builder& at, std::int64_t bytes) {
    if (bytes > room_) check(at, at.word(bytes > KT_HEAP_SLOP ? bytes : 0));
    room_ = std::max<std::int64_t>(room_ - bytes, 0);
  }

  void reserve_variable(Builder& at, Value bytes) {
    const std::int64_t known = function_[bytes].imm;
    if (function_.is_constant(bytes) && known >= 0 && known <= INT32_MAX) {
      return reserve(at, (known + KT_OBJECT_ALIGNMENT - 1) & -KT_OBJECT_ALIGNMENT);
    }
    check(at, bytes);
    room_ = 0;
  }

  void visit(Builder& at, Value value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Allocate) return reserve(at, inst.imm);
    if (inst.op == Op::AllocateSequence) return reserve_variable(at, inst.args[0]);
    if (inst.op == Op::Call) room_ = 0;
    if (inst.op != Op::CallC) return;
    const CFunction& callee = module_.c_functions[inst.aux];
    if (callee.kind == CKind::Allocating) reserve_variable(at, inst.args[callee.bytes_needed]);
    if (callee.kind > CKind::Allocating) room_ = 0;
  }

  const Module& module_;
  Function& function_;
  SymbolId state_;
  std::uint32_t collect_;
  std::int64_t room_ = 0;
};

}  // namespace

void insert_heap_checks(Module& module, unsigned jobs) {
  const SymbolId state = module.symbol("kt_state");
  const std::uint32_t collect = module.c_function({.symbol = module.symbol("GC_collect"),
                                                   .kind = CKind::Suspending,
                                                   .params = {{Type::I64}, {Type::I64}, {Type::I32}}});
  parallel_for(module.functions.size(), jobs,
               [&](std::size_t index) { HeapChecker(module, module.functions[index], state, collect).run(); });
}

}  // namespace kiloton::ssa
