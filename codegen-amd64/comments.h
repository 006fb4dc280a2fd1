#pragma once

// What the assembly says to a human reader.

#include <string>

#include "native/frames.h"

namespace kiloton::amd64 {

/// How control reaches a block, with what in which registers, and how often.
std::string describe_block(const native::Code& code, ssa::BlockId block);

/// For a return address: the C function that was called, if it was one, and what the collector will find in the frame.
std::string describe_call(const ssa::Module& module, const ssa::Inst& call, const native::FrameLayout& frame);

bool is_frame_move(const native::Instr& move);
/// Which value goes into the frame, or comes out.
std::string describe_frame_move(const ssa::Function& function, const native::Instr& move);

}  // namespace kiloton::amd64
