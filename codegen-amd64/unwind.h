#pragma once

// Unwind rules for the places where a backtrace leaves one run of frames for another (abi/frames.h).
// Each function gives directives that hold for the instructions which follow them.

#include <cstdint>
#include <string>
#include <string_view>

namespace kiloton::amd64::unwind {

/// The return word is on top of the stack.
inline constexpr std::string_view kAtReturnWord =
    "\t.cfi_def_cfa %rsp, 8\n\t.cfi_offset %rip, -8\n\t.cfi_restore %rbx\n\t.cfi_restore %r12\n";
/// For the few instructions in which the way back is in no known place.
inline constexpr std::string_view kNowhere = "\t.cfi_def_cfa %rsp, 8\n\t.cfi_undefined %rip\n";

/// These two are for a suspending call, while rbx holds the address of kt_state. The second is for the call itself,
/// with `argument_bytes` pushed below the KtRun.
std::string at_published_frames();
std::string in_suspending_call(std::int32_t argument_bytes);

/// Each of these ends in a no-op, since unwinders look up the byte before a return word. The word's label comes next.
std::string before_watermark();
std::string before_segment_end();
std::string before_stack_barrier();

}  // namespace kiloton::amd64::unwind
