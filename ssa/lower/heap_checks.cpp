// A check that passes leaves room for KT_HEAP_SLOP bytes. A forward walk tracks the least room that is left on any
// path, and puts a check just ahead of each allocation that might not fit. So paths that allocate nothing check
// nothing. One check covers a run of the objects of known size that follow it in its block, since each check lists
// every pointer that is live.
//
// The first poll after the head of a loop becomes a check too, and the rest are dropped. Only such a check, and one on
// entry to a function, may run a signal's handler.

#include <algorithm>
#include <optional>

#include "ssa/builder.h"
#include "ssa/lower/lower.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

/// The collector must find this much in one piece, even under a small limit.
constexpr std::int64_t kLongestRun = 1 << 15;

struct Runtime {
  SymbolId state;
  std::uint32_t poll;
  std::uint32_t make_room;
};

class HeapChecker {
 public:
  HeapChecker(const Module& module, Function& function, const Runtime& runtime)
      : module_(module), function_(function), runtime_(runtime) {}

  void run() {
    const Cfg cfg(function_);
    std::vector<std::int64_t> room_at_exit(cfg.size(), 0);
    std::vector<bool> owes_poll(cfg.size());
    for (const BlockId block : cfg.order()) {
      room_ = block == kEntry ? 0 : KT_HEAP_SLOP;
      bool is_owed = cfg.is_loop_head(block);
      for (const EdgeRef ref : cfg.predecessors(block)) {
        room_ = std::min(room_, room_at_exit[ref.from]);
        is_owed = is_owed || owes_poll[ref.from];
      }
      bool must_poll = block == kEntry && module_.handles_signals && makes_calls();
      measure_runs(block);
      rebuild_block(function_, block, [&](Builder& at, Value value) {
        if (function_[value].op == Op::Poll) {
          const Value zero = at.word(0);
          function_[value] = {.op = Op::Copy, .type = Type::I64, .args = {zero}};  // unused, so it goes
          must_poll = must_poll || std::exchange(is_owed, false);
        }
        if (std::exchange(must_poll, false)) check(at, at.word(0), runtime_.poll);
        visit(at, value);
      });
      owes_poll[block] = is_owed;
      room_at_exit[block] = room_;
    }
  }

 private:
  bool makes_calls() const {
    return std::any_of(function_.blocks.begin(), function_.blocks.end(), [&](const Block& block) {
      return function_[block.terminator].op == Op::Call || function_[block.terminator].op == Op::TailCall;
    });
  }

  /// The operand that says how much `inst` may allocate, if it has one.
  Value size_operand(const Inst& inst) const {
    if (inst.op == Op::AllocateSequence) return inst.args[0];
    if (inst.op != Op::CallC || module_.c_functions[inst.aux].kind != CKind::Allocating) return kNone;
    return inst.args[module_.c_functions[inst.aux].bytes_needed];
  }

  /// What `inst` allocates, if that is known.
  std::optional<std::int64_t> size_of(const Inst& inst) const {
    const Value bytes = size_operand(inst);
    if (bytes == kNone) return inst.op == Op::Allocate ? inst.imm : 0;
    const std::int64_t known = function_[bytes].imm;
    if (!function_.is_constant(bytes) || known < 0 || known > INT32_MAX) return std::nullopt;
    return (known + KT_OBJECT_ALIGNMENT - 1) & -KT_OBJECT_ALIGNMENT;
  }

  /// Stacks, for each instruction and the terminator, the bytes that a check just ahead of it should ask for.
  void measure_runs(BlockId id) {
    const Block& block = function_.blocks[id];
    runs_ = {size_of(function_[block.terminator]).value_or(0)};
    for (auto value = block.insts.rbegin(); value != block.insts.rend(); ++value) {
      const std::optional<std::int64_t> size = size_of(function_[*value]);
      runs_.push_back(size ? std::max(*size, std::min(*size + runs_.back(), kLongestRun)) : 0);
    }
  }

  void check(Builder& at, Value bytes, std::uint32_t slow_path) {
    Builder slow(function_, function_.add_block());
    at.leave_if(at.emit(Op::HeapExhausted, Type::I32, {bytes}), true, {slow.block, {}, Likelihood::Unlikely});
    slow.call_c(slow_path, {function_.address(runtime_.state), bytes, function_.constant(Type::I32, 0)});
    function_.jump(slow.block, at.block);
    room_ = KT_HEAP_SLOP;
  }

  void visit(Builder& at, Value value) {
    const std::int64_t run = runs_.back();
    runs_.pop_back();
    const std::optional<std::int64_t> size = size_of(function_[value]);
    if (!size) {
      check(at, size_operand(function_[value]), runtime_.make_room);
    } else if (*size > room_) {
      check(at, at.word(run > KT_HEAP_SLOP ? run : 0), runtime_.make_room);
      room_ = std::max(room_, run);
    }
    const Inst& inst = function_[value];
    const bool may_collect =
        inst.op == Op::Call || (inst.op == Op::CallC && module_.c_functions[inst.aux].kind > CKind::Allocating);
    room_ = size && !may_collect ? room_ - *size : 0;
  }

  const Module& module_;
  Function& function_;
  const Runtime& runtime_;
  std::int64_t room_ = 0;
  std::vector<std::int64_t> runs_;
};

}  // namespace

void insert_heap_checks(Module& module, unsigned jobs) {
  const auto import = [&](const char* name) {
    return module.c_function(
        {.symbol = module.symbol(name), .kind = CKind::Suspending, .params = {{Type::I64}, {Type::I64}, {Type::I32}}});
  };
  const Runtime runtime = {.state = module.symbol("kt_state"),
                           .poll = import("GC_collect"),
                           .make_room = import(module.handles_signals ? "kt_collect" : "GC_collect")};
  parallel_for(module.functions.size(), jobs,
               [&](std::size_t index) { HeapChecker(module, module.functions[index], runtime).run(); });
}

}  // namespace kiloton::ssa
