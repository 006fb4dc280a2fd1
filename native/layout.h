#pragma once

#include <vector>

#include "native/code.h"

namespace kiloton::native {

/// The order in which blocks are written: frequent edges fall through, and cold blocks come last.
class Layout {
 public:
  explicit Layout(const Code& code);

  const std::vector<BlockId>& order() const { return order_; }
  /// Where an edge leads in the end, past blocks that only jump.
  BlockId target(BlockId block, std::size_t edge) const {
    return past_[code_.function.blocks[block].edges[edge].target];
  }
  /// The short block that is to be written again in place of the jump that ends `block`, or kNone.
  BlockId repeated(BlockId block) const { return repeated_[block]; }
  /// If the block starts a warm innermost loop with no call, the instructions in that loop. Else zero.
  std::size_t loop_length(BlockId block) const { return loop_length_[block]; }

 private:
  BlockId ending(BlockId block) const { return repeated_[block] == kNone ? block : repeated_[block]; }
  bool only_jumps(BlockId block) const;
  bool should_repeat(BlockId from, BlockId to) const;
  void shorten_jumps();
  void follow_traces();
  void rotate_loops();
  void find_loop_starts();

  const Code& code_;
  std::vector<BlockId> past_;
  std::vector<BlockId> repeated_;
  std::vector<BlockId> order_;
  std::vector<std::size_t> loop_length_;
};

}  // namespace kiloton::native
