#pragma once

// C compilers take more than linear time on a long function, so we hand it to them in pieces of bounded weight.

#include <cstddef>
#include <vector>

#include "ssa/cfg.h"

namespace kiloton::codegen_c {

/// Roughly the number of C statements.
std::size_t statement_count(const ssa::Function& function, ssa::BlockId block);
std::size_t statement_count(const ssa::Function& function);

/// Breaks up long blocks and wide switches, so that no block weighs much more than `limit`.
void split_heavy_blocks(ssa::Function& function, std::size_t limit);

struct Piece {
  std::vector<ssa::BlockId> blocks;
  std::size_t weight = 0;
};

/// Cuts the order of `loops` into runs that weigh up to `limit`, outside loops where it can. The entry comes first.
std::vector<Piece> cut_into_pieces(const ssa::Function& function, const ssa::Loops& loops, std::size_t limit);

}  // namespace kiloton::codegen_c
