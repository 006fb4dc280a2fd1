#pragma once

// The one table of primitives. Readers, printer, checker and lifter all work from it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/types.h"

namespace kiloton::machine {

// A row stands for every name that its pattern matches: `$` is S or U, `#` and `@` are word widths, and `%` and `&` are
// real widths. The signature gives the arguments, a colon and the result, using those four and also `i` for Word32, `l`
// for Word64, `q` for CPointer and `p` for any Objptr. The last column names the libm function that does the work.
// clang-format off
#define KILOTON_PRIMITIVES(X)                                   \
  X(Add,            "Word#_add",            "##:#",  "")        \
  X(Sub,            "Word#_sub",            "##:#",  "")        \
  X(Neg,            "Word#_neg",            "#:#",   "")        \
  X(Mul,            "Word$#_mul",           "##:#",  "")        \
  X(Quot,           "Word$#_quot",          "##:#",  "")        \
  X(Rem,            "Word$#_rem",           "##:#",  "")        \
  X(AddOverflows,   "Word$#_addCheckP",     "##:i",  "")        \
  X(SubOverflows,   "Word$#_subCheckP",     "##:i",  "")        \
  X(MulOverflows,   "Word$#_mulCheckP",     "##:i",  "")        \
  X(NegOverflows,   "Word$#_negCheckP",     "#:i",   "")        \
  X(And,            "Word#_andb",           "##:#",  "")        \
  X(Or,             "Word#_orb",            "##:#",  "")        \
  X(Xor,            "Word#_xorb",           "##:#",  "")        \
  X(Not,            "Word#_notb",           "#:#",   "")        \
  X(ShiftLeft,      "Word#_lshift",         "#i:#",  "")        \
  X(ShiftRight,     "Word$#_rshift",        "#i:#",  "")        \
  X(RotateLeft,     "Word#_rol",            "#i:#",  "")        \
  X(RotateRight,    "Word#_ror",            "#i:#",  "")        \
  X(Equal,          "Word#_equal",          "##:i",  "")        \
  X(Less,           "Word$#_lt",            "##:i",  "")        \
  X(Resize,         "Word$#_extdToWord@",   "#:@",   "")        \
  X(PopCount,       "Word#_popCount",       "#:#",   "")        \
  X(LeadingZeros,   "Word#_leadingZeros",   "#:#",   "")        \
  X(TrailingZeros,  "Word#_trailingZeros",  "#:#",   "")        \
  X(ByteSwap,       "Word#_byteSwap",       "#:#",   "")        \
  X(AssumeRange,    "Word$#_assumeRange",   "###:",  "")        \
  X(WordToReal,     "Word$#_rndToReal%",    "#:%",   "")        \
  X(WordAsReal,     "Word#_castToReal%",    "#:%",   "")        \
  X(RealToWord,     "Real%_rndToWord$#",    "%:#",   "")        \
  X(RealAsWord,     "Real%_castToWord#",    "%:#",   "")        \
  X(RealToReal,     "Real%_rndToReal&",     "%:&",   "")        \
  X(RealAdd,        "Real%_add",            "%%:%",  "")        \
  X(RealSub,        "Real%_sub",            "%%:%",  "")        \
  X(RealMul,        "Real%_mul",            "%%:%",  "")        \
  X(RealDiv,        "Real%_div",            "%%:%",  "")        \
  X(RealNeg,        "Real%_neg",            "%:%",   "")        \
  X(RealAbs,        "Real%_abs",            "%:%",   "")        \
  X(Sqrt,           "Real%_Math_sqrt",      "%:%",   "")        \
  X(RealLess,       "Real%_lt",             "%%:i",  "")        \
  X(RealLessEqual,  "Real%_le",             "%%:i",  "")        \
  X(RealEqual,      "Real%_equal",          "%%:i",  "")        \
  X(RealMaybeEqual, "Real%_qequal",         "%%:i",  "")        \
  X(MulAdd,         "Real%_muladd",         "%%%:%", "fma")     \
  X(MulSub,         "Real%_mulsub",         "%%%:%", "fma")     \
  X(Round,          "Real%_round",          "%:%",   "rint")    \
  X(Ceil,           "Real%_realCeil",       "%:%",   "ceil")    \
  X(Floor,          "Real%_realFloor",      "%:%",   "floor")   \
  X(Trunc,          "Real%_realTrunc",      "%:%",   "trunc")   \
  X(Ldexp,          "Real%_ldexp",          "%i:%",  "ldexp")   \
  X(Acos,           "Real%_Math_acos",      "%:%",   "acos")    \
  X(Asin,           "Real%_Math_asin",      "%:%",   "asin")    \
  X(Atan,           "Real%_Math_atan",      "%:%",   "atan")    \
  X(Atan2,          "Real%_Math_atan2",     "%%:%",  "atan2")   \
  X(Cos,            "Real%_Math_cos",       "%:%",   "cos")     \
  X(Cosh,           "Real%_Math_cosh",      "%:%",   "cosh")    \
  X(Exp,            "Real%_Math_exp",       "%:%",   "exp")     \
  X(Ln,             "Real%_Math_ln",        "%:%",   "log")     \
  X(Log10,          "Real%_Math_log10",     "%:%",   "log10")   \
  X(Pow,            "Real%_Math_pow",       "%%:%",  "pow")     \
  X(Sin,            "Real%_Math_sin",       "%:%",   "sin")     \
  X(Sinh,           "Real%_Math_sinh",      "%:%",   "sinh")    \
  X(Tan,            "Real%_Math_tan",       "%:%",   "tan")     \
  X(Tanh,           "Real%_Math_tanh",      "%:%",   "tanh")    \
  X(PointerAdd,     "CPointer_add",         "ql:q",  "")        \
  X(PointerSub,     "CPointer_sub",         "ql:q",  "")        \
  X(PointerDiff,    "CPointer_diff",        "qq:l",  "")        \
  X(PointerEqual,   "CPointer_equal",       "qq:i",  "")        \
  X(PointerLess,    "CPointer_lt",          "qq:i",  "")        \
  X(PointerOfWord,  "CPointer_fromWord",    "l:q",   "")        \
  X(PointerToWord,  "CPointer_toWord",      "q:l",   "")        \
  X(Prefetch,       "CPointer_prefetch",    "q:",    "")        \
  X(CopyBytes,      "CPointer_copy",        "qql:",  "")        \
  X(CopyElements,   "Sequence_copy",        "plpll:", "")       \
  X(Tag,            "Object_tag",           "p:l",   "")        \
  X(Touch,          "MLton_touch",          "p:",    "")
// clang-format on

enum class Operation : std::uint8_t {
#define KILOTON_AS_ENUM(operation, ...) operation,
  KILOTON_PRIMITIVES(KILOTON_AS_ENUM)
#undef KILOTON_AS_ENUM
};

using PrimitiveId = std::uint32_t;

/// In Primitive::arguments.
inline constexpr TypeId kAnyObjptr = kNone;

/// An operation at one sign and size, such as WordS32_lt.
struct Primitive {
  std::string name;
  Operation operation = Operation::Add;
  bool is_signed = false;
  std::vector<TypeId> arguments = {};
  TypeId result = kUnit;
  std::string libm_name = {};
};

/// Indexed by PrimitiveId.
const std::vector<Primitive>& primitives();

std::optional<PrimitiveId> find_primitive(std::string_view name);

}  // namespace kiloton::machine
