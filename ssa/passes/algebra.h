#pragma once

#include "ssa/module.h"

namespace kiloton::ssa {

/// Local identities. A subclass says where the instructions that a rule makes should go.
class Algebra {
 public:
  Algebra(const Module& module, Function& function) : module_(module), function_(function) {}
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;
  virtual ~Algebra() = default;

 protected:
  /// A simpler value equal to `inst`, or else kNone with `inst` in normal form: a constant operand comes last.
  Value rewrite(Inst& inst);
  /// The simplest value equal to `inst`, made if need be.
  virtual Value emit(Inst inst) = 0;

  Value emit(Op op, Type type, Values args) { return emit({.op = op, .type = type, .args = std::move(args)}); }
  Value binary(Op op, Value left, Value right);
  Value with_constant(Op op, Value left, std::uint64_t right);
  /// The bits that may be set in a value.
  std::uint64_t possible_bits(Value value, int depth = 4) const;
  /// Whether `value` is `op` with a constant right operand, which is then stored in `constant`.
  bool matches(Value value, Op op, std::int64_t& constant) const;
  Value operand(Value value, std::size_t index = 0) const { return function_[value].args[index]; }

  const Module& module_;
  Function& function_;

 private:
  /// Whether `value` is its first operand with some constant bits set, as when a number is tagged.
  bool sets_bits(Value value, std::int64_t& bits) const;
  Value rewrite_same_operands(const Inst& inst);
  Value rewrite_sum(const Inst& inst, Value left, std::int64_t right);
  Value rewrite_product(const Inst& inst, Value left, std::int64_t right);
  Value rewrite_bits(const Inst& inst, Value left, std::int64_t right);
  Value rewrite_shift(const Inst& inst, Value left, std::int64_t count);
  Value rewrite_equality(Value left, std::int64_t right);
  Value rewrite_comparison(const Inst& inst);
  Value rewrite_overflow(const Inst& inst, Value left, std::int64_t right);
  Value rewrite_variables(const Inst& inst);
  Value rewrite_conversion(const Inst& inst);
  Value rewrite_select(const Inst& inst);
  Value rewrite_real(const Inst& inst);
  void normalize_address(Inst& access);
  Value read_constant(const Inst& load);
};

}  // namespace kiloton::ssa
