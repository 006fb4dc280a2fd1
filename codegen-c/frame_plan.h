#pragma once

// When each value of a function moves between its C variable and the frame on the ML stack.

#include <cstdint>
#include <vector>

#include "codegen-c/pieces.h"
#include "ssa/module.h"

namespace kiloton::codegen_c {

inline constexpr std::uint32_t kSlotBytes = 8;

/// Slot n is the word n + 1 below the caller's return word, so it is the same place at every call.
struct Move {
  ssa::Value value;
  std::uint32_t slot;
};

struct Load {
  ssa::Value before;  // the instruction that needs it
  Move move;
};

/// On an edge: the loads, then the copies of arguments to parameters, then the stores.
struct EdgeMoves {
  std::vector<Move> loads;
  std::vector<Move> stores;
};

/// A call during which the C stack may be dropped.
struct Site {
  std::uint32_t entry = 0;            // how its piece is resumed here; 0 if the block ends in no such call
  std::vector<std::uint32_t> layout;  // a KtFrameLayout and its entries
  std::vector<Move> stores;           // before the call
  std::vector<Move> loads;            // after it

  std::uint32_t size() const { return layout.front(); }
};

struct BlockPlan {
  std::uint32_t piece = 0;
  std::uint32_t entry = 0;   // how other pieces enter here; 0 if none does
  std::vector<Move> passed;  // the parameters, which other pieces store
  std::vector<Move> entry_loads;
  std::vector<Load> loads;  // in order
  Site site;
  std::vector<EdgeMoves> edges;
};

struct FramePlan {
  std::vector<Piece> pieces;
  std::vector<BlockPlan> blocks;
  std::uint32_t slot_count = 0;
  std::uint32_t shelf_count = 0;  // they take the first slots, last first, so that they ascend in memory
};

FramePlan plan_frames(const ssa::Module& module, const std::vector<bool>& resumable, ssa::FunctionId id,
                      std::size_t piece_weight);

}  // namespace kiloton::codegen_c
