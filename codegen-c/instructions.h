#pragma once

#include <string>
#include <vector>

#include "codegen-c/unit.h"

namespace kiloton::codegen_c {

/// Spells the instructions of one C function, apart from control flow, and keeps a list of the variables they use.
class Instructions {
 public:
  Instructions(Unit& unit, const ssa::Function& function) : unit_(unit), function_(function) {}

  /// A variable or a constant, which binds as tightly as a cast.
  std::string operand(ssa::Value value);
  std::vector<std::string> operands(const ssa::Inst& inst);

  /// Appends the statements for an instruction that is no terminator.
  void write(std::string& text, ssa::Value value);
  /// Appends the statements that set the value of a checked operation, and gives the condition that it overflowed.
  std::string write_checked(std::string& text, ssa::Value value);

  /// Declares the variables used so far, but for the parameters of the C function.
  std::string declarations(const std::vector<ssa::Value>& parameters);

 private:
  std::string expression(const ssa::Inst& inst);
  std::string memory(const ssa::Inst& inst, ssa::Type type);
  void write_allocation(std::string& text, ssa::Value value);
  void write_inline_asm(std::string& text, ssa::Value value);

  Unit& unit_;
  const ssa::Function& function_;
  std::vector<ssa::Value> variables_;  // with repeats
};

}  // namespace kiloton::codegen_c
