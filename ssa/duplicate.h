#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ssa/function.h"

namespace kiloton::ssa {

/// Copies blocks within a function. After the caller has led edges to the copies, `repair` restores SSA form.
class Duplicator {
 public:
  explicit Duplicator(Function& function);

  /// The copy has the same successors, or jumps along `only_edge` in place of a test. Only blocks from before this
  /// object was made may be copied.
  BlockId copy(BlockId block, std::optional<std::size_t> only_edge = std::nullopt);
  /// Copies, in order, a few blocks that make a trip round a loop from its header. The copy's back edges lead to
  /// `next`. Gives the copy of the header.
  BlockId copy_trip(std::span<const BlockId> trip, BlockId next);
  /// Makes each use of a copied value read whichever version reaches it, adding parameters where versions meet.
  void repair();

 private:
  struct Version {
    Value original;
    BlockId block;
    Value value;
  };

  Function& function_;
  std::vector<BlockId> home_;
  std::vector<Value> latest_copy_;
  std::vector<Version> versions_;
};

}  // namespace kiloton::ssa
