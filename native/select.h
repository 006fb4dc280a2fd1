#pragma once

// Selection walks backwards, so it sees every use of a value before the definition. A value gets instructions of its
// own only if some user asked for it in a register; one that all its users absorbed costs nothing.

#include "native/target.h"

namespace kiloton::native {

/// Whether a C call's arguments are all constants that its stub can supply, which keeps heap checks short.
bool stub_supplies_arguments(const Target& target, const ssa::Module& module, const ssa::Function& function,
                             const ssa::Inst& call);

class Selector {
 public:
  /// `area` is the symbol of the argument area. `clobbers` has the registers that a call of each function may change.
  Selector(const Target& target, const ssa::Module& module, ssa::SymbolId area, std::span<const RegSet> clobbers,
           Code& code);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  void run();

 protected:
  /// Emits the instructions of a value or an effect, apart from allocation.
  virtual void select(Value value, const ssa::Inst& inst) = 0;
  /// Emits a test, and gives the condition under which `value` is not zero.
  virtual std::uint8_t select_branch(Value value) = 0;
  /// Emits the operation, and gives the condition under which it fits.
  virtual std::uint8_t select_checked(Value value, const ssa::Inst& inst) = 0;
  /// Gives the address that the current block's table holds for `index`.
  virtual Operand select_table_entry(Value index, std::int32_t first_index) = 0;
  virtual void store(Operand place, Value value) = 0;
  virtual void load_address(Value value, Operand place) = 0;
  virtual void advance_frontier(Operand bytes) = 0;
  /// Whether a conversion may leave its operand's register as it is.
  virtual bool is_free(const ssa::Inst& inst) const = 0;
  virtual bool fits_immediate(Value constant) const = 0;

  Operand reg(Value value, Reg fixed = kNoReg);
  Operand reg_or_immediate(Value value);
  /// Absorbs a load if it can. `width` is that of the operation.
  Operand reg_or_memory(Value value, Type width);
  Operand address(const ssa::Inst& access);
  Value temporary(Type type);
  Instr& emit(const Form& form, Type type, Operand result, std::initializer_list<Operand> operands);
  Instr& emit(Instr instr);
  Instr& last_emitted() { return group_.back(); }

  /// Whether `value` is an `op` of this block that nothing else uses.
  bool can_absorb(Value value, Op op) const;
  bool can_absorb_load(Value value, Type width) const;
  /// Whether a test may be repeated here. That must keep no object alive for longer, and sharing may make
  /// two pointers equal.
  bool can_repeat(Value test) const;
  bool is_immediate(Value value) const { return function_.is_constant(value) && fits_immediate(value); }

  const Target& target_;
  const ssa::Module& module_;
  ssa::Function& function_;

 private:
  Value demand(Value value);
  Operand area_word(std::int32_t index);
  Operand heap(std::int32_t offset) const;
  void select_block();
  void select_allocation(Value value, const ssa::Inst& inst, std::int32_t start);
  void select_terminator(Value value, const ssa::Inst& inst);
  void select_c_call(Value value, const ssa::Inst& inst);
  void pass(Instr& instr, std::span<const Value> values, Places places);
  void receive(const ByClass<std::span<const Reg>>& registers);
  void end_group();

  Code& code_;
  ssa::SymbolId area_;
  std::span<const RegSet> clobbers_;
  std::vector<BlockId> home_;
  std::vector<BlockId> stretch_;
  std::vector<std::uint32_t> uses_;
  std::vector<std::uint32_t> era_;  // values of one block with no effect between them share one
  std::vector<bool> demanded_;
  BlockId block_ = kNone;
  Value root_ = kNone;
  std::vector<Instr> group_;  // what the current value has emitted so far
};

}  // namespace kiloton::native
