#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "native/expand.h"
#include "ssa/passes/evaluate.h"

namespace kiloton::native {
namespace {

using ssa::Op;
using ssa::Type;

/// Runs the instructions that stand for a division.
std::int64_t quotient(Type type, bool is_signed, std::int64_t dividend, std::int64_t divisor) {
  ssa::Function function;
  ssa::Builder at(function, function.add_block());
  const ssa::Value result = divide_by_constant(at, is_signed, function.constant(type, dividend), divisor);
  for (const ssa::Value value : function.blocks[0].insts) {
    ssa::Inst& inst = function[value];
    const ssa::Inst& left = function[inst.args.front()];
    inst.imm = sign_extend(evaluate(inst.op, left.type, inst.type, left.imm, function[inst.args.back()].imm).value(),
                           inst.type);
  }
  return function[result].imm;
}

TEST(Division, ByAConstantIsExactAtTheEdges) {
  std::mt19937_64 random(1);
  for (const Type type : {Type::I32, Type::I64}) {
    std::vector<std::uint64_t> numbers = {3, 5, 7, 10, 641, 1000000007};
    for (unsigned power = 0; power < bits_of(type); ++power) {
      for (const std::uint64_t near : {0ULL, 1ULL, ~0ULL, ~0ULL << power << 1U, 0ULL + (random() >> power)})
        numbers.push_back((1ULL << power) + near);
    }
    for (const std::uint64_t bits : numbers) {
      const std::int64_t divisor = sign_extend(bits, type);
      const std::uint64_t most = zero_extend(~0ULL, type);
      if (divisor == 0) continue;
      const std::uint64_t step = zero_extend(bits, type);
      for (const std::uint64_t edge :
           {0UL, step, most, most / 2, most / 2 + 1, most / step * step, most / 2 / step * step, random()}) {
        for (const std::int64_t dividend :
             {sign_extend(edge, type), sign_extend(edge - 1, type), sign_extend(0 - edge, type)}) {
          for (const Op op : {Op::DivS, Op::DivU}) {
            ASSERT_EQ(quotient(type, op == Op::DivS, dividend, divisor),
                      sign_extend(evaluate(op, type, type, dividend, divisor).value(), type))
                << dividend << " " << info(op).name << " " << divisor;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace kiloton::native
