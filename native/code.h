#pragma once

// A function as target instructions. It keeps the blocks, edges, parameters and values of its SSA form, and gives each
// block a list of instructions that ends in an Exit. A call is the last thing that its block does.

#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ssa/cfg.h"
#include "ssa/frequency.h"
#include "ssa/module.h"
#include "ssa/shelves.h"

namespace kiloton::native {

using ssa::BlockId;
using ssa::kNone;
using ssa::Op;
using ssa::Type;
using ssa::Value;

using Reg = std::uint8_t;
using RegSet = std::uint32_t;
inline constexpr Reg kNoReg = 0xFF;
inline constexpr unsigned kMaxRegs = 32;
inline constexpr RegSet kEveryReg = UINT32_MAX;
inline constexpr std::int32_t kSlotBytes = 8;

constexpr RegSet bit(Reg reg) { return reg == kNoReg ? 0 : RegSet{1} << reg; }
constexpr Reg first_of(RegSet set) { return set == 0 ? kNoReg : static_cast<Reg>(std::countr_zero(set)); }

template <typename Visit>
void for_each_reg(RegSet set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(first_of(set));
}

struct Operand {
  enum class Kind : std::uint8_t {
    None,
    Register,  // `value` in `reg`. Before allocation, a `reg` is a demand. With no value, a reserved register
    Constant,  // the floating `value`. Before allocation, a `reg` asks for it there
    Memory,    // at `value` + `index` * `scale` + `offset`, which are in `reg` and `index_reg`
    Static,    // at the floating address `value`, plus `offset`
    Slot,      // `value` in the frame. `offset` numbers the slot once slots are assigned
    Shelf,     // `value` on shelf `offset`, which is the slot of that number
    Saved,     // `value` as the `offset`th word pushed around a call
  };

  Kind kind = Kind::None;
  Reg reg = kNoReg;
  Reg index_reg = kNoReg;
  std::uint8_t scale = 0;
  Value value = kNone;
  Value index = kNone;
  std::int32_t offset = 0;

  bool is(Kind other) const { return kind == other; }
  bool in_memory() const { return kind >= Kind::Memory; }
  bool in_frame() const { return kind >= Kind::Slot; }
};

using Kind = Operand::Kind;

constexpr Operand in_register(Value value, Reg reg = kNoReg) {
  return {.kind = Kind::Register, .reg = reg, .value = value};
}
constexpr Operand in_slot(Value value) { return {.kind = Kind::Slot, .value = value}; }
constexpr Operand on_shelf(std::uint32_t shelf, Value value) {
  return {.kind = Kind::Shelf, .value = value, .offset = static_cast<std::int32_t>(shelf)};
}
constexpr Operand as_constant(Value value) { return {.kind = Kind::Constant, .value = value}; }

enum FormTrait : std::uint8_t {
  kTied = 1U << 0U,         // the result overwrites the first operand
  kSwaps = 1U << 1U,        // the first two operands may change places
  kEarlyResult = 1U << 2U,  // the result is written before the operands are all read
};

/// A row of a target's instruction table.
struct Form {
  std::string_view text;
  std::uint8_t traits = 0;
  std::uint8_t memory_operands = 0;  // a bit for each operand that may be in memory; at most one is
  RegSet clobbers = 0;
  const Form* untied = nullptr;  // does the same with any result register, if no operand is in memory
  const Form* loaded = nullptr;  // of a form that swaps: loads its second operand
};

enum class Role : std::uint8_t {
  Plain,
  Move,  // a whole word or real, between any two places
  Swap,  // of two integer registers
  CallC,
  EnterFrame,
  LeaveFrame,
  Exit,  // does what the SSA terminator says; a C call or a checked operation has already been done
};

struct Instr {
  Role role = Role::Plain;
  Type type = Type::I64;       // the width of the operation
  std::uint8_t condition = 0;  // the target's code; of an Exit, the condition for the first edge
  bool preserves = false;      // live registers are pushed and popped around this call, and so stay where they are
  RegSet clobbers = 0;
  const Form* form = nullptr;
  Value source = kNone;  // the SSA instruction of a C call or inline assembly
  ssa::Origin origin = ssa::kUnknownOrigin;
  Operand result = {};
  boost::container::small_vector<Operand, 2> operands = {};
};

inline Instr make_move(Operand to, Operand from) { return {.role = Role::Move, .result = to, .operands = {from}}; }

/// Calls `visit(value, reg)` for each value that an operand needs in a register.
template <typename AnyOperand, typename Visit>
void for_each_value(AnyOperand& operand, const Visit& visit) {
  if (!operand.is(Kind::Register) && !operand.is(Kind::Memory)) return;
  if (operand.value != kNone) visit(operand.value, operand.reg);
  if (operand.index != kNone) visit(operand.index, operand.index_reg);
}

template <typename AnyInstr, typename Visit>
void for_each_used_value(AnyInstr& instr, const Visit& visit) {
  for (auto& operand : instr.operands) for_each_value(operand, visit);
}

inline Value defined_value(const Instr& instr) { return instr.result.is(Kind::Register) ? instr.result.value : kNone; }

struct CodeBlock {
  std::vector<Operand> arriving;  // the parameters of the entry or a landing that come in registers
  std::vector<Instr> instrs;
  std::vector<Operand> roots;  // the slots and saved words that hold pointers during the block's call
  bool has_arrivals = false;   // is the entry or the landing of a Call
  bool uses_frame = false;
  bool framed_on_entry = false;
};

struct Code {
  explicit Code(ssa::Function& function)
      : function(function),
        flow(function),
        frequencies(function, flow),
        shelves(function, flow.cfg),
        blocks(function.blocks.size()) {}

  bool is_pointer(Value value) const { return function[value].type == Type::Ptr; }
  bool is_floating(Value value) const { return has(function[value].op, ssa::kFloating); }

  ssa::Function& function;
  ssa::Flow flow;
  ssa::Frequencies frequencies;
  ssa::Shelves shelves;
  std::vector<CodeBlock> blocks;
  std::int32_t slot_count = static_cast<std::int32_t>(shelves.count());
};

}  // namespace kiloton::native
