#pragma once

#include <vector>

#include "machine/program.h"
#include "ssa/module.h"

namespace kiloton::ssa::lifting {

/// Works out the source line of each statement: its own in a .mir file, and else what the source maps say of the
/// nearest call.
class Origins {
 public:
  /// Fills in `table`, or leaves it empty if the program has nothing to tell.
  Origins(const machine::Program& program, SourceLines& table);

  /// `position` is that of the block, or of a statement or transfer in it.
  Origin of(const machine::Block& block, machine::Position position) const;

 private:
  void read_source_maps(SourceLines& table);
  void spread_over(const machine::Function& function, const std::vector<Origin>& of_sources);

  const machine::Program& program_;
  std::vector<Origin> of_blocks_;  // empty if origins are the lines of the program's own text
};

}  // namespace kiloton::ssa::lifting
