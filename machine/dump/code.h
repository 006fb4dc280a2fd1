#pragma once

#include <vector>

#include "machine/dump/terms.h"

namespace kiloton::machine {

/// Reads `{index = N, offsets = (...)}` and returns N.
std::uint32_t read_frame_offsets(Scanner& in, std::vector<std::uint32_t>& offsets);

/// Reads a frame's description into `frame`, and returns the indices that it claims for itself and for its offsets.
struct FrameIndices {
  std::uint32_t frame;
  std::uint32_t offsets;
};
FrameIndices read_frame(Scanner& in, Frame& frame);

/// Reads the chunks, to the end of the file, and groups their blocks into functions. `offset_indices` has, for each of
/// the program's frames, the index of its offsets.
void read_code(Scanner& in, TermReader& terms, Tables& tables, const std::vector<std::uint32_t>& offset_indices);

}  // namespace kiloton::machine
