#pragma once

// The instruction table. In a form's text:
//   %0 %1 %2  an operand, at the width of the operation      %d  the result
//   %b0 %l0 %q0 and so on: the same at 8, 32 or 64 bits      %n1 a constant without its $
//   %s  the integer suffix        %f  ss or sd               %c  the condition
//   %t  the block's jump table    %%  a percent sign         ;   parts instructions
//
// An I32 in a register or slot always has zeros above it. An I8 or I16 may have anything there.

#include "codegen-amd64/registers.h"

namespace kiloton::amd64 {

/// Each differs from its opposite in the lowest bit. The last two need the parity flag as well, and only suit a jump.
enum Condition : std::uint8_t {
  kOverflow,
  kNoOverflow,
  kBelow,
  kAboveOrEqual,
  kEqual,
  kNotEqual,
  kBelowOrEqual,
  kAbove,
  kSign,
  kNoSign,
  kLess,
  kGreaterOrEqual,
  kLessOrEqual,
  kGreater,
  kOrderedEqual,
  kUnorderedOrNotEqual,
};

inline constexpr std::string_view kConditionNames[] = {"o", "no", "b",  "ae", "e",  "ne", "be",
                                                       "a", "s",  "ns", "l",  "ge", "le", "g"};

constexpr Condition opposite(std::uint8_t condition) { return static_cast<Condition>(condition ^ 1U); }

namespace form {

using native::Form;
using native::kEarlyResult;
using native::kSwaps;
using native::kTied;

inline constexpr std::uint8_t kFirst = 1;
inline constexpr std::uint8_t kSecond = 2;
inline constexpr std::uint8_t kEither = kFirst | kSecond;
inline constexpr RegSet kRaxRdx = bit(kRax) | bit(kRdx);

// clang-format off
inline constexpr Form kMove              = {"mov%s %0, %d", 0, kFirst};
inline constexpr Form kLoadReal          = {"mov%f %0, %d"};
inline constexpr Form kLea               = {"lea%s %0, %d"};
inline constexpr Form kLeaSum            = {"lea%s (%q0,%q1), %d"};
inline constexpr Form kLeaOffset         = {"lea%s %n1(%q0), %d"};
inline constexpr Form kLeaDouble         = {"lea%s (%q0,%q0), %d"};
inline constexpr Form kAdd               = {"add%s %1, %d", kTied | kSwaps, kSecond, 0, &kLeaSum, &kMove};
inline constexpr Form kAddConstant       = {"add%s %1, %d", kTied, 0, 0, &kLeaOffset};
inline constexpr Form kAddWithFlags      = {"add%s %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kMove};
inline constexpr Form kDouble            = {"add%s %d, %d", kTied, 0, 0, &kLeaDouble};
inline constexpr Form kSub               = {"sub%s %1, %d", kTied, kSecond};
inline constexpr Form kAnd               = {"and%s %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kMove};
inline constexpr Form kOr                = {"or%s %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kMove};
inline constexpr Form kXor               = {"xor%s %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kMove};
inline constexpr Form kMul               = {"imul%s %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kMove};
inline constexpr Form kMulConstant       = {"imul%s %1, %0, %d", 0, kFirst};
inline constexpr Form kWideMulSigned     = {"imul%s %1", 0, kSecond, kRaxRdx};
inline constexpr Form kWideMulUnsigned   = {"mul%s %1", 0, kSecond, kRaxRdx};
inline constexpr Form kDivSigned32       = {"cltd;idivl %1", 0, kSecond, kRaxRdx};
inline constexpr Form kDivSigned64       = {"cqto;idivq %1", 0, kSecond, kRaxRdx};
inline constexpr Form kDivUnsigned       = {"xorl %%edx, %%edx;div%s %1", 0, kSecond, kRaxRdx};
inline constexpr Form kNeg               = {"neg%s %d", kTied};
inline constexpr Form kNot               = {"not%s %d", kTied};
inline constexpr Form kShl               = {"shl%s %b1, %d", kTied};
inline constexpr Form kSar               = {"sar%s %b1, %d", kTied};
inline constexpr Form kShr               = {"shr%s %b1, %d", kTied};
inline constexpr Form kRol               = {"rol%s %b1, %d", kTied};
inline constexpr Form kRor               = {"ror%s %b1, %d", kTied};
inline constexpr Form kByteSwap          = {"bswap%s %d", kTied};
inline constexpr Form kHighestBit        = {"bsr%s %0, %d;cmove%s %1, %d", kEarlyResult, kFirst};  // %1 if there is none
inline constexpr Form kLowestBit         = {"bsf%s %0, %d;cmove%s %1, %d", kEarlyResult, kFirst};

inline constexpr Form kCompare           = {"cmp%s %1, %0", 0, kEither};
inline constexpr Form kTest              = {"test%s %1, %0", 0, kFirst};
inline constexpr Form kTestSelf          = {"test%s %0, %0"};
inline constexpr Form kSet               = {"set%c %bd;movzbl %bd, %ld"};
inline constexpr Form kMoveIf            = {"cmov%c%s %1, %d", kTied, kSecond};

inline constexpr Form kZeroExtend8       = {"movzbl %b0, %ld", 0, kFirst};
inline constexpr Form kZeroExtend16      = {"movzwl %w0, %ld", 0, kFirst};
inline constexpr Form kZeroExtend32      = {"movl %l0, %ld", 0, kFirst};
inline constexpr Form kSignExtend8       = {"movsb%s %b0, %d", 0, kFirst};
inline constexpr Form kSignExtend16      = {"movsw%s %w0, %d", 0, kFirst};
inline constexpr Form kSignExtend32      = {"movslq %l0, %qd", 0, kFirst};
inline constexpr Form kStore             = {"mov%s %1, %0"};
inline constexpr Form kAddToMemory       = {"add%s %1, %0"};
inline constexpr Form kAndToMemory       = {"and%s %1, %0"};
inline constexpr Form kOrToMemory        = {"or%s %1, %0"};
inline constexpr Form kXorToMemory       = {"xor%s %1, %0"};
inline constexpr Form kPrefetch          = {"prefetcht0 %0"};
inline constexpr Form kKeep              = {"", 0, kFirst};
inline constexpr Form kTableAddress      = {"leaq %t(%%rip), %qd"};
inline constexpr Form kInlineAsm         = {"", kEarlyResult};
// Gives the end of an allocation of %0 bytes, less the slop, but never less than the frontier.
inline constexpr Form kFrontierAfter     = {"leaq %n1(%%r15,%q0), %qd;cmpq %%r15, %qd;cmovbq %%r15, %qd"};

inline constexpr Form kStoreReal         = {"mov%f %1, %0"};
inline constexpr Form kAddReal           = {"add%f %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kLoadReal};
inline constexpr Form kSubReal           = {"sub%f %1, %d", kTied, kSecond};
inline constexpr Form kMulReal           = {"mul%f %1, %d", kTied | kSwaps, kSecond, 0, nullptr, &kLoadReal};
inline constexpr Form kDivReal           = {"div%f %1, %d", kTied, kSecond};
inline constexpr Form kXorReal           = {"xorps %1, %d", kTied | kSwaps};
inline constexpr Form kAndReal           = {"andps %1, %d", kTied | kSwaps};
inline constexpr Form kCompareReals      = {"ucomi%f %1, %0", 0, kSecond};
inline constexpr Form kRealsEqual        = {"movaps %0, %%xmm15;cmpeq%f %1, %%xmm15;movd %%xmm15, %ld;andl $1, %ld", kSwaps, kSecond};
// These five write only part of a register. Tying it or clearing it cuts the wait for its old contents.
inline constexpr Form kSquareRoot        = {"sqrt%f %d, %d", kTied};
inline constexpr Form kWidenReal         = {"cvtss2sd %d, %d", kTied};
inline constexpr Form kNarrowReal        = {"cvtsd2ss %d, %d", kTied};
inline constexpr Form kFromSigned32      = {"xorps %d, %d;cvtsi2%fl %l0, %d", 0, kFirst};
inline constexpr Form kFromSigned64      = {"xorps %d, %d;cvtsi2%fq %q0, %d", 0, kFirst};
inline constexpr Form kToSigned32        = {"cvtt%f2si %0, %ld", 0, kFirst};
inline constexpr Form kToSigned64        = {"cvtt%f2si %0, %qd", 0, kFirst};
inline constexpr Form kBits32            = {"movd %l0, %ld"};
inline constexpr Form kBits64            = {"movq %q0, %qd"};
// A number with its top bit set is halved, keeping the lost bit for rounding, and doubled afterwards.
inline constexpr Form kFromUnsigned64    = {"xorps %d, %d;testq %q0, %q0;js 1f;cvtsi2%fq %q0, %d;jmp 2f;"
                                            "1: movq %q0, %%rcx;movl %l0, %%edx;shrq %%rcx;andl $1, %%edx;"
                                            "orq %%rdx, %%rcx;cvtsi2%fq %%rcx, %d;add%f %d, %d;2:",
                                            0, 0, bit(kRcx) | bit(kRdx)};
// %1 is 2^63. From there up the plain conversion gives just the top bit, and the excess gives the others.
inline constexpr Form kToUnsigned64      = {"cvtt%f2si %0, %qd;testq %qd, %qd;jns 1f;movaps %0, %%xmm15;"
                                            "sub%f %1, %%xmm15;cvtt%f2si %%xmm15, %qd;btsq $63, %qd;1:"};

// Of x86-64-v3. Some processors make the three counts wait for their destination, which clearing it prevents.
inline constexpr Form kShlx              = {"shlx %1, %0, %d", 0, kFirst};
inline constexpr Form kSarx              = {"sarx %1, %0, %d", 0, kFirst};
inline constexpr Form kShrx              = {"shrx %1, %0, %d", 0, kFirst};
inline constexpr Form kPopCount          = {"xorl %ld, %ld;popcnt%s %0, %d", kEarlyResult, kFirst};
inline constexpr Form kLeadingZeros      = {"xorl %ld, %ld;lzcnt%s %0, %d", kEarlyResult, kFirst};
inline constexpr Form kTrailingZeros     = {"xorl %ld, %ld;tzcnt%s %0, %d", kEarlyResult, kFirst};
inline constexpr Form kAddRealAvx        = {"vadd%f %1, %0, %d", kSwaps, kSecond};
inline constexpr Form kSubRealAvx        = {"vsub%f %1, %0, %d", 0, kSecond};
inline constexpr Form kMulRealAvx        = {"vmul%f %1, %0, %d", kSwaps, kSecond};
inline constexpr Form kDivRealAvx        = {"vdiv%f %1, %0, %d", 0, kSecond};
// clang-format on

}  // namespace form
}  // namespace kiloton::amd64
