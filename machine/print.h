#pragma once

#include <string>

#include "machine/program.h"

namespace kiloton::machine {

/// The text form of a checked program, without its bookkeeping.
std::string print_mir(const Program& program);

/// For messages.
std::string show_type(const Program& program, TypeId type);
std::string show_operand(const Program& program, OperandId operand);

}  // namespace kiloton::machine
