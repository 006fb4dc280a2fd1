#pragma once

#include <string>

#include "codegen-amd64/forms.h"
#include "codegen-amd64/unit.h"

namespace kiloton::amd64 {

/// Writes the allocated instructions of one function, apart from those that pass control.
class InstructionWriter {
 public:
  InstructionWriter(Unit& unit, const ssa::Function& function) : unit_(unit), function_(function) {}

  void write_form(std::string& text, const native::Instr& instr, std::string_view table_label);
  void write_inline_asm(std::string& text, const native::Instr& instr);
  void write_move(std::string& text, const native::Operand& to, const native::Operand& from);
  void write_operand(std::string& text, const native::Operand& operand, ssa::Type width);

  /// The words pushed below the slots at this point.
  std::int32_t saved_words = 0;

 private:
  std::string constant_expression(ssa::Value value);
  std::string operand(const native::Operand& operand, ssa::Type width = ssa::Type::I64);
  void write_constant(std::string& text, const native::Operand& to, ssa::Value value);

  Unit& unit_;
  const ssa::Function& function_;
};

}  // namespace kiloton::amd64
