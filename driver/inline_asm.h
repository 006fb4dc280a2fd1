// Ties errors in inline assembly, which only the target or its assembler can find, to the place where it was written.
#pragma once

#include <vector>

#include "machine/program.h"
#include "ssa/module.h"

namespace kiloton::driver {

class AsmPlaces {
 public:
  explicit AsmPlaces(const machine::Program& program);

  /// Puts a line marker before each line of text, for the assembler's messages.
  void mark_lines(ssa::Module& module) const;
  [[noreturn]] void report(const ssa::BadInlineAsm& error) const;

 private:
  machine::Source source_;
  std::vector<machine::Position> positions_;
};

}  // namespace kiloton::driver
