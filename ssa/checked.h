#pragma once

#include "ssa/ops.h"

namespace kiloton::ssa {

/// A checked terminator, and the two operations that it combines.
struct CheckedOp {
  Op checked;
  Op result;
  Op test;
};

inline constexpr CheckedOp kCheckedOps[] = {
    {Op::AddCheckedS, Op::Add, Op::AddOverflowsS},
    {Op::AddCheckedU, Op::Add, Op::AddOverflowsU},
    {Op::SubCheckedS, Op::Sub, Op::SubOverflowsS},
    {Op::MulCheckedS, Op::Mul, Op::MulOverflowsS},
};

/// The entry whose `part` is `op`, or null.
constexpr const CheckedOp* find_checked(Op CheckedOp::*part, Op op) {
  for (const CheckedOp& entry : kCheckedOps) {
    if (entry.*part == op) return &entry;
  }
  return nullptr;
}

}  // namespace kiloton::ssa
