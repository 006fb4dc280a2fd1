#pragma once

// Input past one of these is refused at once. docs/machine-ir.md lists them.

#include <cstdint>

namespace kiloton::machine {

inline constexpr std::uint32_t kMaxNameBytes = 4096;
inline constexpr std::uint32_t kMaxNesting = 64;
inline constexpr std::uint32_t kMaxArguments = 4096;
inline constexpr std::uint32_t kMaxObjectTypes = 1U << 19U;
inline constexpr std::uint32_t kMaxObjectBytes = 1U << 20U;  // of a normal object, or of one element
inline constexpr std::uint32_t kMaxFrameBytes = 1U << 16U;
inline constexpr std::uint32_t kMaxSlotOffset = 1U << 17U;  // a frame, and the arguments above it
inline constexpr std::uint32_t kMaxIndex = 1U << 22U;       // of a temporary or a global in a dump
inline constexpr std::uint64_t kMaxStaticBytes = 1U << 30U;
inline constexpr std::uint64_t kMaxTextBytes = 1U << 30U;  // of a .mir file

}  // namespace kiloton::machine
