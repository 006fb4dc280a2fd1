// One walk down the dominator tree folds constants, applies identities, numbers values, forwards stores to loads and
// decides branches. What a branch shows about a value is kept as a fact, which holds below the block that it leads to.
// A checked operation is taken apart into its result and its test, and is put together again if the test is not
// decided.

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "ssa/builder.h"
#include "ssa/checked.h"
#include "ssa/passes/algebra.h"
#include "ssa/passes/memory_versions.h"
#include "ssa/passes/passes.h"

namespace kiloton::ssa {
namespace {

struct Key {
  std::array<std::uint64_t, 4> words;

  friend bool operator==(const Key&, const Key&) = default;
  friend std::size_t hash_value(const Key& key) { return boost::hash_range(key.words.begin(), key.words.end()); }
};

/// A value that may stand for something in the blocks that `scope` dominates.
struct Fact {
  BlockId scope = kNone;
  Value value = kNone;
};

class Simplifier final : Algebra {
 public:
  Simplifier(const Module& module, Function& function)
      : Algebra(module, function),
        flow_(function),
        loop_writes_(loop_writes(module, function, flow_.loops)),
        memory_(function.blocks.size()),
        arrivals_(function.blocks.size()),
        edge_test_(function.blocks.size(), kNone),
        visited_(function.blocks.size()) {
    numbered_.reserve(function.values.size());
  }

  void run() {
    for (const BlockId block : flow_.dominators.preorder()) {
      block_ = block;
      if (!enter()) continue;
      for (const Value value : std::exchange(function_.blocks[block].insts, {})) visit(value);
      finish();
    }
  }

 private:
  using Algebra::emit;

  bool holds(Fact fact) const { return fact.scope != kNone && flow_.dominators.dominates(fact.scope, block_); }

  Value resolve(Value value) const {
    for (;;) {
      value = without_copies(function_, value);
      if (value >= facts_.size() || !holds(facts_[value])) return value;
      value = facts_[value].value;
    }
  }

  void learn(Value value, Value equal) {
    value = resolve(value);
    if (has(function_[value].op, kFloating) || value == equal) return;
    if (value >= facts_.size()) facts_.resize(function_.values.size());
    facts_[value] = {block_, equal};
  }

  void learn_condition(Value condition, bool truth) {
    if (truth && possible_bits(condition) != 1) return;
    if (truth && function_[condition].op == Op::Eq && function_.is_constant(operand(condition, 1))) {
      learn(operand(condition), operand(condition, 1));
    }
    learn(condition, function_.constant(Type::I32, truth ? 1 : 0));
  }

  void learn_from_edge(EdgeRef ref) {
    const Inst& test = function_.terminator(ref.from);
    const Values& params = function_.blocks[block_].params;
    if (test.op == Op::Branch) {
      learn_condition(test.args[0], ref.index == 0);
    } else if (has(test.op, kChecked)) {
      learn_condition(edge_test_[ref.from], ref.index == 1);
    } else if (test.op == Op::Switch && ref.index + 1 < test.args.size()) {
      learn(test.args[0], test.args[ref.index + 1]);
    } else if (allocates_sequence(module_, test) && !params.empty()) {
      const Inst length = {Op::Load, Type::I64, 0, kImmutableRegion, KT_LENGTH_OFFSET, {params[0]}};
      numbered_[key_of(length)] = {block_, test.args[kSequenceLengthArgument]};
    }
  }

  /// Returns false if no edge that is left leads here.
  bool enter() {
    const auto& arrivals = arrivals_[block_];
    bool loops_back = false;
    bool irreducible = false;
    for (const EdgeRef ref : flow_.cfg.predecessors(block_)) {
      if (!flow_.cfg.retreats(ref.from, block_)) continue;
      (flow_.dominators.dominates(block_, ref.from) ? loops_back : irreducible) = true;
    }
    if (block_ != kEntry && (!visited_[flow_.dominators.parent(block_)] || (arrivals.empty() && !irreducible))) {
      return false;
    }
    visited_[block_] = true;
    const RegionSet around_loop = loops_back ? loop_writes_[flow_.loops.of(block_)] : 0;
    memory_.enter({arrivals.data(), arrivals.size()}, irreducible ? kEveryRegion : around_loop);
    if (irreducible || arrivals.size() != 1) return true;
    const Values passed = loops_back ? Values{} : edge_at(function_, arrivals[0]).args;
    for (std::size_t i = 0; i < passed.size(); ++i) learn(function_.blocks[block_].params[i], passed[i]);
    learn_from_edge(arrivals[0]);
    return true;
  }

  Key key_of(const Inst& inst) const {
    std::array<std::uint64_t, 3> args = {kNone, kNone, kNone};
    std::copy(inst.args.begin(), inst.args.end(), args.begin());
    if (has(inst.op, kCommutes) && args[0] > args[1]) std::swap(args[0], args[1]);
    // Once a vector can be read, it never changes.
    const bool is_vector = inst.op == Op::Load && inst.aux == kVectorRegion;
    const std::uint64_t version = is_vector ? 0 : memory_.version(reads(inst));
    const std::uint64_t kind = static_cast<unsigned>(inst.op) |
                               static_cast<unsigned>(arithmetic_type(inst.type)) << 8U |
                               static_cast<unsigned>(inst.scale) << 16U | std::uint64_t{inst.aux} << 32U;
    return {{kind, static_cast<std::uint64_t>(inst.imm), args[0] << 32U | args[1], args[2] << 32U | version}};
  }

  static bool can_number(const Inst& inst) {
    if (inst.op == Op::Load) return inst.aux > kStateRegion;
    return inst.op >= Op::Add && inst.op <= Op::FLe;
  }

  Value read_fresh_object(const Inst& load) {
    const Value object = load.args[0];
    const Inst& made = function_[object];
    if (load.scale != 0 || load.aux <= kStateRegion) return kNone;
    if (made.op == Op::AllocateSequence && load.imm == KT_LENGTH_OFFSET && load.type == Type::I64) return made.args[1];
    if (made.op != Op::Allocate) return kNone;
    if (memory_.version(reads(load)) > made_at_[object]) return kNone;
    for (std::size_t i = 0; i < made.args.size(); i += 2) {
      const Value field = made.args[i + 1];
      const bool same_type = arithmetic_type(function_[field].type) == arithmetic_type(load.type);
      if (function_[made.args[i]].imm == load.imm && same_type) return field;
    }
    return kNone;
  }

  /// An existing value equal to `inst`, or kNone.
  Value find(Inst& inst) {
    for (Value& arg : inst.args) arg = resolve(arg);
    Value found = rewrite(inst);
    if (found == kNone && inst.op == Op::Load) found = read_fresh_object(inst);
    if (found == kNone && can_number(inst)) {
      const auto entry = numbered_.find(key_of(inst));
      if (entry != numbered_.end() && holds(entry->second)) found = entry->second.value;
    }
    return found == kNone ? kNone : resolve(found);
  }

  void place(Value value) {
    function_.blocks[block_].insts.push_back(value);
    const Inst& inst = function_[value];
    memory_.write(writes(module_, inst));
    if (can_number(inst)) numbered_[key_of(inst)] = {block_, value};
    if (inst.op == Op::Allocate) made_at_[value] = memory_.now();
    if (inst.op == Op::Store && inst.aux >= kFirstMutableRegion) {
      Inst load = inst;
      load.op = Op::Load;
      load.type = function_[inst.args.back()].type;
      load.args.pop_back();
      numbered_[key_of(load)] = {block_, inst.args.back()};
    }
  }

  Value emit(Inst inst) override {
    if (const Value found = find(inst); found != kNone) return found;
    const Value value = function_.make(std::move(inst));
    place(value);
    return value;
  }

  void visit(Value value) {
    Inst inst = function_[value];
    if (const Value found = find(inst); found != kNone) return replace(function_, value, found);
    function_[value] = std::move(inst);
    place(value);
  }

  Inst& terminator() { return function_.terminator(block_); }
  auto& edges() { return function_.blocks[block_].edges; }

  void branch_on(Value condition) {
    function_.blocks[block_].terminator = function_.make({.op = Op::Branch, .args = {condition}});
  }

  void simplify_switch() {
    std::int64_t count = 0;
    if (matches(terminator().args[0], Op::ShrU, count) && count == 1 &&
        is_header(function_[operand(terminator().args[0])])) {
      Values args = terminator().args;
      args[0] = resolve(operand(args[0]));
      for (std::size_t i = 1; i < args.size(); ++i) {
        args[i] =
            function_.constant(function_[args[0]].type, 2 * static_cast<std::uint64_t>(function_[args[i]].imm) + 1);
      }
      terminator().args = std::move(args);
    }
    Values& args = terminator().args;
    if (function_.is_constant(args[0])) {
      return keep_only_edge(function_, block_, std::find(args.begin() + 1, args.end(), args[0]) - args.begin() - 1);
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < edges().size(); ++i) {
      const bool is_case = i + 1 < edges().size();
      if (is_case && edges()[i].target == edges().back().target && edges()[i].args == edges().back().args) continue;
      if (is_case) args[kept + 1] = args[i + 1];
      std::swap(edges()[kept++], edges()[i]);
    }
    edges().resize(kept);
    args.resize(kept);
    if (kept == 1) keep_only_edge(function_, block_, 0);
    if (kept == 2) branch_on(binary(Op::Eq, args[0], args[1]));
  }

  void take_apart_checked() {
    const Value checked = function_.blocks[block_].terminator;
    const Inst inst = function_[checked];
    const CheckedOp& parts = *find_checked(&CheckedOp::checked, inst.op);
    replace(function_, checked, binary(parts.result, inst.args[0], inst.args[1]));
    branch_on(binary(parts.test, inst.args[0], inst.args[1]));
    std::swap(edges()[0], edges()[1]);
  }

  void fuse_checked(const CheckedOp& parts, Value test) {
    const Values args = function_[test].args;
    const Value result = binary(parts.result, args[0], args[1]);
    const Value checked =
        function_.make({.op = parts.checked, .type = arithmetic_type(function_[args[0]].type), .args = args});
    function_.blocks[block_].terminator = checked;
    std::swap(edges()[0], edges()[1]);
    edge_test_[block_] = test;
    if (has(function_[result].op, kPure)) learn(result, checked);
  }

  void simplify_branch() {
    Value condition = terminator().args[0];
    if (!function_.is_constant(condition) && possible_bits(condition) != 1) {
      condition = with_constant(Op::Eq, condition, 0);
      std::swap(edges()[0], edges()[1]);
    }
    for (std::int64_t constant = 0;; condition = resolve(operand(condition))) {
      if (!matches(condition, Op::Xor, constant) || constant != 1 || possible_bits(condition) != 1) break;
      std::swap(edges()[0], edges()[1]);
    }
    terminator().args[0] = condition;
    if (function_.is_constant(condition))
      return keep_only_edge(function_, block_, function_[condition].imm != 0 ? 0 : 1);
    if (const CheckedOp* parts = find_checked(&CheckedOp::test, function_[condition].op))
      fuse_checked(*parts, condition);
  }

  void finish() {
    for (Value& arg : terminator().args) arg = resolve(arg);
    if (terminator().op == Op::Switch) simplify_switch();
    if (has(terminator().op, kChecked)) take_apart_checked();
    if (terminator().op == Op::Branch) simplify_branch();
    memory_.write(writes(module_, terminator()));
    memory_.leave(block_);
    for (std::uint32_t i = 0; i < edges().size(); ++i) {
      for (Value& arg : edges()[i].args) arg = resolve(arg);
      arrivals_[edges()[i].target].push_back({block_, i});
    }
  }

  Flow flow_;
  std::vector<RegionSet> loop_writes_;
  MemoryVersions memory_;
  std::vector<boost::container::small_vector<EdgeRef, 1>> arrivals_;
  std::vector<Value> edge_test_;  // the overflow test that a block's checked terminator stands for
  std::vector<bool> visited_;
  std::vector<Fact> facts_;
  boost::unordered_flat_map<Key, Fact> numbered_;
  boost::unordered_flat_map<Value, std::uint32_t> made_at_;
  BlockId block_ = kEntry;
};

}  // namespace

void simplify(const Module& module, Function& function) { Simplifier(module, function).run(); }

}  // namespace kiloton::ssa
