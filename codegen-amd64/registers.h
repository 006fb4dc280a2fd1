#pragma once

// The registers, and the two calling conventions.

#include <string_view>

#include "native/target.h"

namespace kiloton::amd64 {

using native::bit;
using native::Reg;
using native::RegSet;

/// In the order in which temporaries take them, which is the reverse of the order in which arguments do.
enum : Reg { kRdx, kRcx, kRsi, kRdi, kR11, kR10, kR9, kR8, kRax, kRbx, kRbp, kR12, kR13, kR14, kR15, kRsp, kXmm0 };

/// By register, then by the logarithm of the width in bytes.
inline constexpr std::string_view kIntegerNames[][4] = {
    {"dl", "dx", "edx", "rdx"},      {"cl", "cx", "ecx", "rcx"},      {"sil", "si", "esi", "rsi"},
    {"dil", "di", "edi", "rdi"},     {"r11b", "r11w", "r11d", "r11"}, {"r10b", "r10w", "r10d", "r10"},
    {"r9b", "r9w", "r9d", "r9"},     {"r8b", "r8w", "r8d", "r8"},     {"al", "ax", "eax", "rax"},
    {"bl", "bx", "ebx", "rbx"},      {"bpl", "bp", "ebp", "rbp"},     {"r12b", "r12w", "r12d", "r12"},
    {"r13b", "r13w", "r13d", "r13"}, {"r14b", "r14w", "r14d", "r14"}, {"r15b", "r15w", "r15d", "r15"},
    {"spl", "sp", "esp", "rsp"},
};

constexpr Reg xmm(unsigned number) { return static_cast<Reg>(kXmm0 + number); }
constexpr bool is_xmm(Reg reg) { return reg >= kXmm0; }

inline constexpr RegSet kIntegers = bit(kR15) - 1;
/// xmm14 breaks cycles of moves, and xmm15 is free for any one instruction form.
inline constexpr RegSet kReals = bit(xmm(14)) - bit(kXmm0);
inline constexpr RegSet kCallerSaved = bit(kRbx) - 1;

inline constexpr Reg kMlIntegers[] = {kRax, kRbx, kR8, kR9, kR10, kR11, kRdi, kRsi, kR12, kR13, kR14, kRbp};
inline constexpr Reg kMlReals[] = {xmm(0), xmm(1), xmm(2), xmm(3), xmm(4),  xmm(5),
                                   xmm(6), xmm(7), xmm(8), xmm(9), xmm(10), xmm(11)};
inline constexpr Reg kCIntegers[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
inline constexpr Reg kCReals[] = {xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)};
inline constexpr Reg kCIntegerResult[] = {kRax};
inline constexpr Reg kCRealResult[] = {xmm(0)};

inline constexpr native::Target kTarget = {
    .allocatable = {kIntegers, kReals},
    .frontier = kR15,
    .cycle_scratch = xmm(14),
    .c_address = kR11,
    .ml = {.arguments = {kMlIntegers, kMlReals}, .results = {kMlIntegers, kMlReals}, .clobbers = native::kEveryReg},
    // ML frames are only 8-aligned, so rbp keeps the stack pointer while a C call aligns it.
    .c = {.arguments = {kCIntegers, kCReals},
          .results = {kCIntegerResult, kCRealResult},
          .clobbers = kCallerSaved | bit(kRbp) | kReals},
};

}  // namespace kiloton::amd64
