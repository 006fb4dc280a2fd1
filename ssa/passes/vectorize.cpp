// Takes loops that are one straight path once their tests are settled, that work on neighbouring elements of one type,
// and that end in one store, or keep one wrapping sum, or both.

#include "ssa/passes/vectorize.h"

#include <algorithm>
#include <utility>

namespace kiloton::ssa {
namespace {

class KernelFinder {
 public:
  KernelFinder(Function& function, const Flow& flow, const CountedLoop& counted)
      : function_(function), flow_(flow), counted_(counted) {}

  bool find() {
    if (counted_.step() != 1 || !follow_path()) return false;
    const Values& params = function_.blocks[counted_.loop().header].params;
    for (std::size_t i = 0; i < params.size(); ++i) {
      if (i == counted_.counter_index()) continue;
      if (sum_index_ != kNone || !has_lane_type(params[i]) || is_real(kernel_.lane)) return false;
      sum_index_ = static_cast<std::uint32_t>(i);
      kernel_.has_result = true;
      if (add_summands(back_edge_->args[i], params[i]) != 1) return false;
    }
    if (store_ != kNone) {
      const Value stored = function_[store_].args.back();
      if (!has_lane_type(stored) || !is_consecutive(function_[store_]) ||
          counted_.linear(function_[store_].args[1])->slope < 0)
        return false;
      const std::uint32_t contents = step_for(stored);
      kernel_.steps.push_back({.op = Op::Store, .left = contents, .argument = add_argument(store_, Type::Ptr)});
    }
    return is_possible_ && !kernel_.steps.empty();
  }

  const Kernel& kernel() const { return kernel_; }

  void write(BlockId entry, std::uint32_t text) {
    Builder at(function_, entry);
    const Edge to_loop = {counted_.loop().header, function_.blocks[entry].params};
    const std::int64_t size = bytes_of(kernel_.lane);
    const std::int64_t lanes = kKernelBytes / size;
    const auto [first, last] = counted_.guard(at, to_loop.args[counted_.counter_index()], lanes - 1, to_loop);
    const Value trips =
        at.with_constant(Op::And, at.with_constant(Op::Add, at.binary(Op::Sub, last, first), lanes), -lanes);
    Values args = {at.with_constant(Op::Mul, trips, size)};
    for (const Value source : sources_) {
      if (may_overlap_store(source)) {
        // A store a little ahead of a load would have fed it.
        const Value lead = at.binary(Op::Sub, offset_of(at, store_, first), offset_of(at, source, first));
        const Value is_near = at.with_constant(Op::LtU, at.with_constant(Op::Add, lead, UINT64_MAX), kKernelBytes - 1);
        const Value is_same = at.binary(Op::Eq, function_[store_].args[0], function_[source].args[0]);
        at.leave_if(at.binary(Op::And, is_near, is_same), true, to_loop);
      }
      add_arguments(at, source, first, args);
    }
    const Value result = function_.append(
        at.block, {Op::InlineAsm, kernel_.has_result ? kernel_.lane : Type::None, 0, text, kNewText, args});
    Values onward = to_loop.args;
    Value& counter = onward[counted_.counter_index()];
    counter = narrowed(at, at.binary(Op::Add, first, trips), function_[counter].type);
    if (kernel_.has_result) onward[sum_index_] = at.binary(Op::Add, onward[sum_index_], result);
    function_.jump(at.block, to_loop.target, std::move(onward));
  }

 private:
  bool follow_path() {
    BlockId id = counted_.loop().header;
    do {
      const Block& block = function_.blocks[id];
      for (const Value value : block.insts) {
        const Op op = function_[value].op;
        // Only the last access may be a store.
        if ((has(op, kEffect) && op != Op::Store) || (store_ != kNone && (op == Op::Load || op == Op::Store)))
          return false;
        if (op == Op::Store) store_ = value;
      }
      const std::uint32_t onward = function_[block.terminator].op == Op::Jump ? 0 : counted_.settled_edge(id);
      if (onward == kNone || !flow_.loops.contains(counted_.loop(), block.edges[onward].target)) return false;
      back_edge_ = &block.edges[onward];
      id = back_edge_->target;
    } while (id != counted_.loop().header);
    return true;
  }

  bool has_lane_type(Value value) {
    if (kernel_.lane == Type::None) kernel_.lane = function_[value].type;
    return function_[value].type == kernel_.lane && kernel_.lane != Type::Ptr;
  }

  bool is_consecutive(const Inst& access) const {
    return access.aux > kImmutableRegion && access.scale == bytes_of(kernel_.lane) &&
           counted_.is_invariant(access.args[0]) && counted_.linear(access.args[1]) != nullptr;
  }

  bool may_overlap_store(Value source) const {
    return store_ != kNone && function_[source].op == Op::Load && !counted_.is_invariant(source) &&
           function_[source].aux != kVectorRegion;
  }

  std::uint32_t add_argument(Value source, Type type) {
    const auto index = static_cast<std::uint32_t>(kernel_.arguments.size());
    sources_.push_back(source);
    kernel_.arguments.push_back(type);
    if (type == Type::Ptr) kernel_.arguments.push_back(Type::I64);
    return index;
  }

  /// Returns how often `sum` is among the summands.
  int add_summands(Value value, Value sum) {
    constexpr std::size_t kMostSteps = 32;
    if (value == sum) return 1;
    if (kernel_.steps.size() > kMostSteps) return 2;
    const Inst& inst = function_[value];
    if (inst.op == Op::Add && !counted_.is_invariant(value)) {
      const int on_left = add_summands(inst.args[0], sum);
      return on_left + add_summands(inst.args[1], sum);
    }
    kernel_.steps.push_back({.op = Op::Return, .left = step_for(value)});
    return 0;
  }

  Kernel::Step make_step(Value value) {
    const Inst& inst = function_[value];
    if (counted_.is_invariant(value)) return {.op = Op::Param, .argument = add_argument(value, kernel_.lane)};
    if (const Linear* linear = counted_.linear(value); linear != nullptr && linear->slope > 0) {
      return {.op = Op::Copy, .argument = add_argument(value, kernel_.lane)};
    }
    if (inst.op == Op::Load && is_consecutive(inst)) {
      const int slope = counted_.linear(inst.args[1])->slope;
      if (slope < 0 && may_overlap_store(value)) is_possible_ = false;
      return {.op = Op::Load, .argument = add_argument(value, Type::Ptr), .imm = slope};
    }
    if (inst.op >= Op::Shl && inst.op <= Op::ShrU && function_.is_constant(inst.args[1])) {
      return {
          .op = inst.op, .left = step_for(inst.args[0]), .imm = function_[inst.args[1]].imm & (bits_of(inst.type) - 1)};
    }
    const bool is_lanewise = (inst.op >= Op::Add && inst.op <= Op::Mul) || (inst.op >= Op::And && inst.op <= Op::Xor) ||
                             (inst.op >= Op::FAdd && inst.op <= Op::FDiv);
    if (is_lanewise) return {.op = inst.op, .left = step_for(inst.args[0]), .right = step_for(inst.args[1])};
    is_possible_ = false;
    return {Op::Trap};
  }

  std::uint32_t step_for(Value value) {
    if (const auto found = steps_.find(value); found != steps_.end()) return found->second;
    if (!has_lane_type(value)) is_possible_ = false;
    const Kernel::Step step = make_step(value);
    kernel_.steps.push_back(step);
    return steps_[value] = static_cast<std::uint32_t>(kernel_.steps.size() - 1);
  }

  static Value narrowed(Builder& at, Value wide, Type type) {
    return type == Type::I64 ? wide : at.emit(Op::Truncate, type, {wide});
  }

  Value offset_of(Builder& at, Value access, Value first) const {
    const Inst inst = function_[access];
    const Value index = CountedLoop::compute(at, *counted_.linear(inst.args[1]), first, 0);
    return at.with_constant(Op::Add, at.with_constant(Op::Mul, index, inst.scale), inst.imm);
  }

  void add_arguments(Builder& at, Value source, Value first, Values& args) const {
    if (counted_.is_invariant(source)) return args.push_back(source);
    if (const Linear* linear = counted_.linear(source)) {
      return args.push_back(narrowed(at, CountedLoop::compute(at, *linear, first, 0), kernel_.lane));
    }
    args.push_back(function_[source].args[0]);
    args.push_back(offset_of(at, source, first));
  }

  Function& function_;
  const Flow& flow_;
  const CountedLoop& counted_;
  Kernel kernel_;
  std::vector<Value> sources_;  // of the arguments after the first
  boost::container::flat_map<Value, std::uint32_t> steps_;
  const Edge* back_edge_ = nullptr;
  Value store_ = kNone;
  std::uint32_t sum_index_ = kNone;
  bool is_possible_ = true;
};

}  // namespace

bool vectorize(Function& function, const Flow& flow, const CountedLoop& counted, BlockId entry, Vectorizer vectorizer,
               std::vector<InlineAsm>& texts) {
  KernelFinder finder(function, flow, counted);
  std::optional<InlineAsm> text = vectorizer != nullptr && finder.find() ? vectorizer(finder.kernel()) : std::nullopt;
  if (!text) return false;
  finder.write(entry, static_cast<std::uint32_t>(texts.size()));
  texts.push_back(std::move(*text));
  return true;
}

}  // namespace kiloton::ssa
