#pragma once

#include <compare>
#include <vector>

#include "native/code.h"

namespace kiloton::native {

/// Adds EnterFrame and LeaveFrame, so that paths that need no slot have no frame. A return or a tail call leaves
/// whatever frame there is.
void wrap_frames(Code& code);

/// A KtFrameLayout (abi/frames.h).
struct FrameLayout {
  std::uint32_t size = 0;
  std::uint32_t source_seq = 0;
  std::vector<std::uint32_t> entries = {};

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees a null pointer in every defaulted <=>
  friend auto operator<=>(const FrameLayout&, const FrameLayout&) = default;
};

/// The frame during a block's call. From its low end it has the return word, the saved words, last first, and the
/// slots.
FrameLayout frame_at_call(const Code& code, BlockId block, bool is_framed, std::int32_t saved_words);

}  // namespace kiloton::native
