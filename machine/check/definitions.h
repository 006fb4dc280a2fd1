#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "machine/backward_flow.h"
#include "machine/check/cursor.h"

namespace kiloton::machine::checking {

/// Checks that each variable is defined, at a fitting type, wherever it is read.
class Definitions {
 public:
  explicit Definitions(Cursor& at);

  void begin_function(const Function& function);
  /// Starts the cursor's block, with its live list and parameters defined.
  void begin_block();
  void define(OperandId variable);
  void use(OperandId variable) {
    if (!holds(variable)) use_slowly(variable);
  }
  /// Whether `variable` itself is defined at this point.
  bool holds(OperandId variable) const;
  /// Traces the reads that no block could settle alone.
  void end_function();

 private:
  using Mask = BackwardFlow::Mask;

  /// A slot takes a cell for each of its bytes, and a temporary takes one.
  struct Footprint {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  struct Cell {
    BlockId block = kNone;
    OperandId variable = kNone;
  };
  struct Demand {
    OperandId variable;
    BlockId block;
    Position position;
  };

  void find_runs(const Function& function);
  OperandId writer_in_run(Cell cell) const;
  void define_disjoint(Range<OperandId> variables);
  void use_slowly(OperandId variable);
  template <typename Lookup>
  bool settles(BlockId block, OperandId variable, const Lookup& writer_of) const;
  Mask suspects(BlockId run) const;
  /// A `bit` of zero clears all marks.
  void mark_traced(OperandId variable, Mask bit);
  void pass_back(BlockId run, Mask live, std::span<const OperandId> variables);
  std::size_t trace(std::span<const Demand> demands, bool one_by_one);

  Cursor& at_;
  const Program& program_;
  std::vector<Footprint> footprints_;
  std::vector<Cell> cells_;
  std::vector<BlockId> run_of_;

  // Only for a function that lacks some live lists.
  bool is_tracing_ = false;
  boost::unordered_flat_map<std::uint64_t, OperandId> last_writers_;  // by run and cell
  boost::unordered_flat_map<BlockId, std::vector<BlockId>> predecessors_;
  std::vector<Demand> demands_;
  boost::unordered_flat_map<BlockId, std::vector<std::uint32_t>> written_cells_;  // by run
  std::vector<Mask> traced_in_;                                                   // by cell
  std::optional<BackwardFlow> flow_;
};

}  // namespace kiloton::machine::checking
