// A check that passes leaves room for KT_HEAP_SLOP bytes. A forward walk tracks the least room that is left on any
// path, and puts a check just ahead of each allocation that might not fit. So paths that allocate nothing check
// nothing. One check covers a run of the objects of known size that follow it in its block, since each check lists
// every pointer that is live.
//
// The first poll after the head of a loop becomes a check too, and the rest are dropped. A signal's handler may run
// only at such a check, on entry to a function, or just after a return from one.

#include <algorithm>
#include <optional>

#include "ssa/builder.h"
#include "ssa/effects.h"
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

struct State {
  std::int64_t room = 0;
  bool owes_poll = false;
  bool has_just_returned = false;  // from a call, and has not touched mutable memory since

  void meet(const State& other) {
    room = std::min(room, other.room);
    owes_poll = owes_poll || other.owes_poll;
    has_just_returned = has_just_returned && other.has_just_returned;
  }
};

class HeapChecker {
 public:
  HeapChecker(const Module& module, Function& function, const Runtime& runtime)
      : module_(module), function_(function), runtime_(runtime) {}

  void run() {
    const Cfg cfg(function_);
    std::vector<State> at_exit(cfg.size());
    for (const BlockId block : cfg.order()) {
      now_ = block == kEntry ? State{} : State{KT_HEAP_SLOP, cfg.is_loop_head(block), true};
      for (const EdgeRef ref : cfg.predecessors(block)) now_.meet(at_exit[ref.from]);
      bool polls_on_entry = block == kEntry && module_.handles_signals && makes_calls();
      measure_runs(block);
      rebuild_block(function_, block, [&](Builder& at, Value value) {
        if (std::exchange(polls_on_entry, false)) check(at, at.word(0), runtime_.poll);
        if (function_[value].op == Op::Poll) lower_poll(at, value);
        visit(at, value);
      });
      at_exit[block] = now_;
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
    now_.room = KT_HEAP_SLOP;
  }

  void lower_poll(Builder& at, Value poll) {
    const Value zero = at.word(0);
    function_[poll] = {.op = Op::Copy, .type = Type::I64, .args = {zero}};  // unused, so it goes
    if (std::exchange(now_.owes_poll, false)) check(at, zero, runtime_.poll);
  }

  void visit(Builder& at, Value value) {
    const std::int64_t run = runs_.back();
    runs_.pop_back();
    const std::optional<std::int64_t> size = size_of(function_[value]);
    const std::uint32_t slow_path = now_.has_just_returned ? runtime_.poll : runtime_.make_room;
    if (!size) {
      check(at, size_operand(function_[value]), slow_path);
    } else if (*size > now_.room) {
      check(at, at.word(run > KT_HEAP_SLOP ? run : 0), slow_path);
      now_.room = std::max(now_.room, run);
    }
    const Inst& inst = function_[value];
    const bool may_collect =
        inst.op == Op::Call || (inst.op == Op::CallC && module_.c_functions[inst.aux].kind > CKind::Allocating);
    now_.room = size && !may_collect ? now_.room - *size : 0;
    if (reads(inst) != 0 || has(inst.op, kEffect) || is_call(inst.op)) now_.has_just_returned = inst.op == Op::Call;
  }

  const Module& module_;
  Function& function_;
  const Runtime& runtime_;
  State now_;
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
