// Random loops over integers near their limits must do the same before and after the passes. They are interpreted, so
// thousands run in a second, and that reaches corners of range analysis and unrolling that whole programs seldom do.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <random>
#include <vector>

#include "ssa/builder.h"
#include "ssa/checked.h"
#include "ssa/passes/evaluate.h"
#include "ssa/pipeline.h"
#include "ssa/print.h"

namespace kiloton::ssa {
namespace {

using Numbers = std::vector<std::int64_t>;

/// What the function returns, after a 1 if it raised that. Empty if it takes more than `fuel` blocks.
std::optional<Numbers> interpret(const Function& function, Numbers args, int fuel) {
  Numbers held;
  for (const Inst& inst : function.values) held.push_back(inst.imm);
  const auto read = [&](const Values& values) {
    Numbers numbers;
    for (const Value value : values) numbers.push_back(held[value]);
    return numbers;
  };
  const auto compute = [&](Op op, const Inst& inst) {
    if (op == Op::Select) return held[inst.args[held[inst.args[0]] != 0 ? 1 : 2]];
    return sign_extend(
        evaluate(op, function[inst.args[0]].type, inst.type, held[inst.args[0]], held[inst.args.back()]).value(),
        inst.type);
  };
  for (const Block* block = &function.blocks[kEntry]; fuel-- > 0;) {
    for (std::size_t i = 0; i < args.size(); ++i) held[block->params[i]] = args[i];
    for (const Value value : block->insts) held[value] = compute(function[value].op, function[value]);
    const Inst& exit = function[block->terminator];
    if (block->edges.empty()) {
      args = read(exit.args);
      args.insert(args.begin(), exit.op == Op::Raise ? 1 : 0);
      return args;
    }
    std::int64_t way = exit.op == Op::Branch && held[exit.args[0]] == 0 ? 1 : 0;
    if (const CheckedOp* checked = find_checked(&CheckedOp::checked, exit.op)) {
      way = compute(checked->test, exit);
      held[block->terminator] = compute(checked->result, exit);
    }
    args = read(block->edges[way].args);
    block = &function.blocks[block->edges[way].target];
  }
  return std::nullopt;
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), at_(function_, function_.add_block()) {}

  std::int64_t number(Type type) {
    const std::uint64_t bases[] = {0, 0, 0, 0, 20, 1ULL << 31U, 1ULL << 32U, 1ULL << 48U, 1ULL << 63U, ~0ULL << 31U};
    return sign_extend(bases[below(std::size(bases))] + below(25) - 12, type);
  }

  /// Takes two I32 and two I64, and keeps a digest of all that it computes.
  Function make() {
    for (const Type type : {Type::I32, Type::I32, Type::I64, Type::I64})
      known_.push_back(function_.add_param(kEntry, type));
    digest_ = at_.word(1);
    for (std::size_t count = below(3); count > 0; --count) statement();
    for (std::size_t count = 1 + below(2); count > 0; --count) loop(below(4) == 0);
    function_.terminate(at_.block, {.op = Op::Return, .args = {digest_}});
    return function_;
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Favours recent values, which lead back to the counter.
  Value recent() { return known_[known_.size() - 1 - below(std::min<std::size_t>(known_.size(), 3))]; }

  Value operand(Type type) {
    const Value value = known_[below(known_.size())];
    return function_[value].type == type ? value : function_.constant(type, number(type));
  }

  Edge way_out(Op op) {
    const BlockId block = function_.add_block();
    function_.terminate(block, {.op = op, .args = {digest_, at_.word(block)}});
    return {block};
  }

  Value arithmetic(Op op, Value left, Value right) {
    const CheckedOp* checked = find_checked(&CheckedOp::result, op);
    if (checked != nullptr && below(2) == 0)
      at_.leave_if(at_.binary(checked->test, left, right), true, way_out(Op::Raise));
    return at_.binary(op, left, right);
  }

  Value comparison(Value left) {
    const Value right = operand(function_[left].type);
    const Op op = one_of({Op::Eq, Op::LtS, Op::LtS, Op::LtU});
    return below(2) == 0 ? at_.binary(op, left, right) : at_.binary(op, right, left);
  }

  Value expression(Value value) {
    const Type type = function_[value].type;
    const Value other = operand(type);
    switch (below(10)) {
      case 0:
      case 1:
      case 2:
        return type == Type::I32 ? at_.emit(one_of({Op::ExtendS, Op::ExtendU}), Type::I64, {value})
                                 : at_.emit(Op::Truncate, Type::I32, {value});
      case 3:
        return at_.with_constant(one_of({Op::DivS, Op::DivU, Op::RemS, Op::RemU, Op::Shl, Op::ShrS, Op::ShrU}), value,
                                 1 + below(31));
      case 4:
        return arithmetic(one_of({Op::Mul, Op::And, Op::Or, Op::Xor}), value, other);
      case 5:
        return arithmetic(one_of({Op::Add, Op::Sub}), other, value);
      default:
        return arithmetic(one_of({Op::Add, Op::Sub}), value, other);
    }
  }

  void statement() {
    if (below(3) == 0) {
      const Value condition = comparison(recent());
      return at_.leave_if(condition, below(2) == 0, way_out(Op::Raise));
    }
    known_.push_back(expression(recent()));
    const Value wide =
        function_[known_.back()].type == Type::I64 ? known_.back() : at_.emit(Op::ExtendU, Type::I64, {known_.back()});
    digest_ = at_.binary(Op::Add, at_.with_constant(Op::Rol, digest_, 7), wide);
  }

  void loop(bool nests) {
    const Type type = one_of({Type::I32, Type::I64});
    const BlockId header = function_.add_block();
    const BlockId after = function_.add_block();
    const std::size_t outside = known_.size();
    function_.jump(at_.block, header, {operand(type), digest_});
    at_.block = header;
    const Value counter = known_.emplace_back(function_.add_param(header, type));
    digest_ = function_.add_param(header, Type::I64);
    const Value test = comparison(counter);
    at_.leave_if(test, function_[test].op == Op::Eq || below(2) == 0, {after, {counter, digest_}});
    for (std::size_t count = below(5); count > 0; --count) statement();
    if (nests) loop(false);
    const Value next = arithmetic(Op::Add, counter, function_.constant(type, one_of({1, 1, 1, -1, -1, 2, -3})));
    function_.jump(at_.block, header, {next, digest_});
    at_.block = after;
    known_.resize(outside);
    known_.push_back(function_.add_param(after, type));
    digest_ = function_.add_param(after, Type::I64);
  }

  std::mt19937_64 random_;
  Function function_;
  Builder at_;
  std::vector<Value> known_;
  Value digest_ = kNone;
};

TEST(IntegerLoops, MeanTheSameWhenOptimised) {
  constexpr int kFuel = 300;
  constexpr int kInputs = 24;
  const char* more = std::getenv("KILOTON_LOOP_CASES");
  const unsigned cases = more != nullptr ? std::stoul(more) : 1500;
  unsigned compared = 0;
  for (unsigned seed = 0; seed < cases; ++seed) {
    Generator generator(seed);
    const Function original = generator.make();
    Module module;
    module.functions = {original};
    for (const char* pass : {"tidy", "simplify", "twins", "ranges", "peel-loops", "thread-jumps", "simplify",
                             "unswitch", "simplify", "ranges", "selects", "unroll", "simplify", "ranges", "sink"}) {
      run_pass(module, pass);
    }
    for (int input = 0; input < kInputs; ++input) {
      Numbers args;
      for (const Value param : original.blocks[kEntry].params) args.push_back(generator.number(original[param].type));
      const auto expected = interpret(original, args, kFuel);
      if (!expected) continue;
      ++compared;
      ASSERT_EQ(interpret(module.functions[0], args, 10 * kFuel), expected)
          << "seed " << seed << ", given " << testing::PrintToString(args) << "\n"
          << print(module, original) << print(module, module.functions[0]);
    }
  }
  EXPECT_GT(compared, cases * kInputs / 2);
}

}  // namespace
}  // namespace kiloton::ssa
