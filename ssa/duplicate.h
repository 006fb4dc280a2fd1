#pragma once

#include <vector>

#include "ssa/cfg.h"

namespace kiloton::ssa {

/// Copies blocks within a function. After the caller has led edges to the copies, `repair` restores SSA form.
class Duplicator {
 public:
  explicit Duplicator(Function& function);

  /// The copy has the same successors. Only blocks from before this object was made may be copied.
  BlockId copy(BlockId block);
  /// Copies one trip of a loop, in order, with its back edges led to `next`. Gives the copy of the header.
  BlockId copy_loop(const Loops& loops, const Loop& loop, BlockId next);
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
