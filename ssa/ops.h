#pragma once

#include <cstdint>
#include <string_view>

namespace kiloton::ssa {

enum OpTrait : std::uint16_t {
  kFloating = 1U << 0U,    // belongs to no block, and is available everywhere
  kPure = 1U << 1U,        // depends only on its arguments, and cannot fault
  kCommutes = 1U << 2U,    //
  kCompares = 1U << 3U,    // gives an I32 that is 0 or 1
  kRounds = 1U << 4U,      // would be pure but for the rounding mode, which calls may change
  kGuarded = 1U << 5U,     // has no effect, but may fault if moved above the tests that precede it
  kEffect = 1U << 6U,      // stays even if its value is unused
  kTerminator = 1U << 7U,  //
  kChecked = 1U << 8U,     // a terminator whose value is the wrapped result; edges are (fits, overflows)
};

inline constexpr int kAnyArity = -1;

// Unless noted, arguments and result have one type. An I64 and a Ptr may stand for each other as arguments.
// clang-format off
#define KILOTON_SSA_OPS(X)                                                                                             \
  X(Const, "const", 0, kFloating)                /* imm: the bits, sign-extended from the type's width */              \
  X(Address, "address", 0, kFloating)            /* I64: symbol aux plus imm bytes */                                  \
  X(Param, "param", 0, 0)                                                                                              \
  X(Copy, "copy", 1, kPure)                                                                                            \
  X(Add, "add", 2, kPure | kCommutes)                                                                                  \
  X(Sub, "sub", 2, kPure)                                                                                              \
  X(Mul, "mul", 2, kPure | kCommutes)                                                                                  \
  X(MulHighS, "mul_high_s", 2, kPure | kCommutes) /* I64 only: the upper half of the product */                        \
  X(MulHighU, "mul_high_u", 2, kPure | kCommutes)                                                                      \
  X(Neg, "neg", 1, kPure)                                                                                              \
  X(DivS, "div_s", 2, kGuarded)                                                                                        \
  X(DivU, "div_u", 2, kGuarded)                                                                                        \
  X(RemS, "rem_s", 2, kGuarded)                                                                                        \
  X(RemU, "rem_u", 2, kGuarded)                                                                                        \
  X(And, "and", 2, kPure | kCommutes)                                                                                  \
  X(Or, "or", 2, kPure | kCommutes)                                                                                    \
  X(Xor, "xor", 2, kPure | kCommutes)                                                                                  \
  X(Not, "not", 1, kPure)                                                                                              \
  X(Shl, "shl", 2, kPure)                        /* counts are I32; at or past the width, the value is unspecified */  \
  X(ShrS, "shr_s", 2, kPure)                                                                                           \
  X(ShrU, "shr_u", 2, kPure)                                                                                           \
  X(Rol, "rol", 2, kPure)                        /* the count is taken modulo the width */                             \
  X(Ror, "ror", 2, kPure)                                                                                              \
  X(PopCount, "pop_count", 1, kPure)             /* I32 or I64, as the next three */                                   \
  X(LeadingZeros, "leading_zeros", 1, kPure)     /* the width, for zero */                                             \
  X(TrailingZeros, "trailing_zeros", 1, kPure)                                                                         \
  X(ByteSwap, "byte_swap", 1, kPure)                                                                                   \
  X(Eq, "eq", 2, kPure | kCommutes | kCompares)                                                                        \
  X(LtS, "lt_s", 2, kPure | kCompares)                                                                                 \
  X(LtU, "lt_u", 2, kPure | kCompares)                                                                                 \
  X(AddOverflowsS, "add_overflows_s", 2, kPure | kCommutes | kCompares)                                                \
  X(AddOverflowsU, "add_overflows_u", 2, kPure | kCommutes | kCompares)                                                \
  X(SubOverflowsS, "sub_overflows_s", 2, kPure | kCompares)                                                            \
  X(MulOverflowsS, "mul_overflows_s", 2, kPure | kCommutes | kCompares)                                                \
  X(MulOverflowsU, "mul_overflows_u", 2, kPure | kCommutes | kCompares)                                                \
  X(Select, "select", 3, kPure)                  /* (I32 condition, if nonzero, if zero); not of reals */              \
  X(ExtendS, "extend_s", 1, kPure)               /* conversions go from the argument's type to the result's */         \
  X(ExtendU, "extend_u", 1, kPure)                                                                                     \
  X(Truncate, "truncate", 1, kPure)                                                                                    \
  X(Bitcast, "bitcast", 1, kPure)                /* between an integer and a real of one width */                      \
  X(SignedToReal, "signed_to_real", 1, kRounds)                                                                        \
  X(UnsignedToReal, "unsigned_to_real", 1, kRounds)                                                                    \
  X(RealToSigned, "real_to_signed", 1, kGuarded) /* truncates */                                                       \
  X(RealToUnsigned, "real_to_unsigned", 1, kGuarded)                                                                   \
  X(RealToReal, "real_to_real", 1, kRounds)                                                                            \
  X(FAdd, "fadd", 2, kRounds | kCommutes)                                                                              \
  X(FSub, "fsub", 2, kRounds)                                                                                          \
  X(FMul, "fmul", 2, kRounds | kCommutes)                                                                              \
  X(FDiv, "fdiv", 2, kRounds)                                                                                          \
  X(FSqrt, "fsqrt", 1, kRounds)                                                                                        \
  X(FNeg, "fneg", 1, kPure)                                                                                            \
  X(FAbs, "fabs", 1, kPure)                                                                                            \
  X(FEq, "feq", 2, kPure | kCommutes | kCompares)                                                                      \
  X(FEqOrUnordered, "feq_or_unordered", 2, kPure | kCommutes | kCompares)                                              \
  X(FLt, "flt", 2, kPure | kCompares)                                                                                  \
  X(FLe, "fle", 2, kPure | kCompares)                                                                                  \
  X(Load, "load", kAnyArity, kGuarded)           /* (base[, index]): base + index * scale + imm; aux: the Region */    \
  X(Store, "store", kAnyArity, kEffect)          /* (base[, index], value), as wide as the value */                    \
  X(Prefetch, "prefetch", 1, kEffect)                                                                                  \
  X(Allocate, "allocate", kAnyArity, kGuarded)   /* (offset, value)...: of type aux and imm bytes, prefix included */  \
  X(AllocateSequence, "allocate_sequence", 2, kGuarded) /* (bytes, length): of type aux; the elements are unset */     \
  X(HeapExhausted, "heap_exhausted", 1, kGuarded | kCompares) /* (bytes): frontier + max(bytes - slop, 0) > limit */   \
  X(Poll, "poll", 0, kEffect)                    /* a signal's handler may run here; see ssa/lower/polls.cpp */        \
  X(Touch, "touch", 1, kEffect)                  /* keeps a pointer alive up to here */                                \
  X(Shelve, "shelve", 1, kEffect)                /* puts a value on shelf aux; see ssa/shelves.h */                    \
  X(Fetch, "fetch", 0, kEffect)                  /* the value on shelf aux */                                          \
  X(InlineAsm, "inline_asm", kAnyArity, kEffect) /* aux indexes Module::inline_asms */                                 \
  X(Jump, "jump", 0, kTerminator)                                                                                      \
  X(Branch, "branch", 1, kTerminator)            /* an I32; edges are (nonzero, zero) */                               \
  X(Switch, "switch", kAnyArity, kTerminator)    /* (value, distinct constants...); an edge for each, then a default */\
  X(AddCheckedS, "add_checked_s", 2, kTerminator | kChecked | kCommutes)                                               \
  X(AddCheckedU, "add_checked_u", 2, kTerminator | kChecked | kCommutes)                                               \
  X(SubCheckedS, "sub_checked_s", 2, kTerminator | kChecked)                                                           \
  X(MulCheckedS, "mul_checked_s", 2, kTerminator | kChecked | kCommutes)                                               \
  X(Call, "call", kAnyArity, kTerminator)        /* of function aux; edges are (return[, handler]); imm: source seq */ \
  X(CallC, "call_c", kAnyArity, kTerminator)     /* of Module::c_functions[aux]; one edge; imm: source seq */          \
  X(TailCall, "tail_call", kAnyArity, kTerminator)                                                                     \
  X(Return, "return", kAnyArity, kTerminator)                                                                          \
  X(Raise, "raise", kAnyArity, kTerminator)      /* to the caller */                                                   \
  X(Trap, "trap", 0, kTerminator)                                                                                      \
  X(Unreachable, "unreachable", 0, kTerminator)  /* passes may assume that control never gets here */
// clang-format on

enum class Op : std::uint8_t {
#define KILOTON_AS_ENUM(op, ...) op,
  KILOTON_SSA_OPS(KILOTON_AS_ENUM)
#undef KILOTON_AS_ENUM
};

struct OpInfo {
  std::string_view name;
  int arity;
  unsigned traits;
};

inline constexpr OpInfo kOpInfo[] = {
#define KILOTON_AS_INFO(op, name, arity, traits) {name, arity, traits},
    KILOTON_SSA_OPS(KILOTON_AS_INFO)
#undef KILOTON_AS_INFO
};

constexpr const OpInfo& info(Op op) { return kOpInfo[static_cast<unsigned>(op)]; }

/// Whether `op` has any of `traits`.
constexpr bool has(Op op, unsigned traits) { return (info(op).traits & traits) != 0; }

/// A Switch with fewer cases becomes comparisons.
inline constexpr std::size_t kLeastForTable = 5;

constexpr bool is_call(Op op) { return op == Op::Call || op == Op::CallC; }
constexpr bool uses_shelf(Op op) { return op == Op::Shelve || op == Op::Fetch; }

/// See choose_for_shelves. Only a few functions of MLton itself pass it, and none of its benchmarks.
inline constexpr std::size_t kShelfReach = 64;

}  // namespace kiloton::ssa
