#pragma once

#include "ssa/kernel.h"
#include "ssa/passes/counted_loop.h"

namespace kiloton::ssa {

/// In the `imm` of an InlineAsm whose text is not in the module yet.
inline constexpr std::int64_t kNewText = 1;

/// Fills the block `entry`, which has the parameters of the loop's header, with code that does most of the trips
/// several at a time and then enters the loop. The assembly is appended to `texts`, and numbered by its place there.
/// Returns false, with nothing changed, if the loop is not simple enough.
bool vectorize(Function& function, const Flow& flow, const CountedLoop& counted, BlockId entry, Vectorizer vectorizer,
               std::vector<InlineAsm>& texts);

}  // namespace kiloton::ssa
