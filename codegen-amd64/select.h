#pragma once

#include "codegen-amd64/forms.h"
#include "codegen-amd64/unit.h"
#include "native/select.h"

namespace kiloton::amd64 {

using native::Form;
using native::Kind;
using native::Operand;
using ssa::Inst;
using ssa::kNone;
using ssa::Op;
using ssa::Type;
using ssa::Value;

/// Throws ssa::BadInlineAsm for a name that is not that of a register which may be clobbered.
RegSet clobbers_of(const ssa::Module& module, std::uint32_t inline_asm);

class Selector final : public native::Selector {
 public:
  Selector(const Program& program, native::Code& code)
      : native::Selector(kTarget, program.module, program.area, program.clobbers, code),
        state_(program.state),
        has_v3_(program.has_v3) {}

 private:
  void select(Value value, const Inst& inst) override;
  std::uint8_t select_branch(Value value) override;
  std::uint8_t select_checked(Value value, const Inst& inst) override;
  Operand select_table_entry(Value index, std::int32_t first_index) override;
  void store(Operand place, Value value) override;
  void load_address(Value value, Operand place) override;
  void advance_frontier(Operand bytes) override;
  bool is_free(const Inst& inst) const override;
  bool fits_immediate(Value constant) const override;

  /// Narrow arithmetic is done at 32 bits where the upper bits cannot spoil the result.
  static Type wide(Type type) { return type < Type::I32 ? Type::I32 : type; }
  Operand any(Value value, Type width);
  Operand immediate(std::int64_t bits) { return native::as_constant(function_.constant(Type::I64, bits)); }
  void unary(const Form& form, Type width, Value result, Value operand);
  void binary(const Form& form, Type width, Value result, Value left, Value right);

  // select.cpp
  bool select_scaled_sum(Value value, Value base, Value scaled, std::int32_t offset);
  void select_sum(Value value, const Inst& inst);
  void select_product(Value value, const Inst& inst);
  void select_wide(const Form& form, Value value, Reg result, const Inst& inst);
  void select_and(Value value, const Inst& inst);
  void select_shift(const Form& form, Value value, const Inst& inst);
  void select_bit_scan(Value value, const Inst& inst);
  void select_extension(Value value, Op op, Type from, Operand source);
  void select_real(Value value, const Inst& inst);
  void select_store(const Inst& inst);
  void select_inline_asm(Value value, const Inst& inst);

  // conditions.cpp
  Condition compare(const Inst& test);
  Condition compare_integers(const Inst& test);
  Condition test_zero(Value value);
  Condition test_overflow(Value result, Op test, Value left, Value right);
  Condition test_heap(Value bytes);
  Condition test_nonzero(Value value, bool is_for_jump);
  void select_test(Value value, const Inst& inst);
  void select_choice(Value value, const Inst& inst);

  ssa::SymbolId state_;
  bool has_v3_;
};

}  // namespace kiloton::amd64
