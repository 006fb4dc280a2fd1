#pragma once

// The words of the text form, which its reader and its printer share.

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <utility>

#include "machine/program.h"

namespace kiloton::machine::mir {

/// Those that could be taken for a name. A name that is spelt like one is written in backquotes.
inline constexpr std::string_view kKeywords[] = {
    "_",       "arith",   "as",   "asm",  "at",       "call",        "ccall",     "cont",   "contents",
    "creturn", "dynamic", "else", "goto", "handler",  "if",          "immutable", "intinf", "label",
    "likely",  "mutable", "new",  "noop", "null",     "profile",     "raise",     "return", "root",
    "state",   "switch",  "tail", "trap", "unlikely", "unreachable",
};

// Each of these follows the order of an enum.
inline constexpr std::array<std::string_view, 4> kHeapWords = {"immutable", "mutable", "root", "dynamic"};
inline constexpr std::array<std::string_view, 3> kScopeWords = {"private", "public", "external"};
inline constexpr std::array<std::string_view, 3> kConstraintWords = {"reg", "mem", "imm"};
inline constexpr std::array<std::string_view, 4> kObjectWords = {"object", "sequence", "stack", "weak"};
inline constexpr std::array<std::string_view, 5> kBlockWords = {"", "", "cont", "handler", "creturn"};
inline constexpr std::array<std::string_view, 11> kStateWords = {
    "frontier",  "limit",    "limit_plus_slop", "stack_top",         "stack_limit", "stack_bottom",
    "exn_stack", "card_map", "atomic_state",    "signal_is_pending", "source_seq"};

/// The widest come first.
inline constexpr std::pair<std::string_view, unsigned> kFlagWords[] = {
    {"reentrant", CFunction::kReentrant},
    {"pure", CFunction::kPure},
    {"switches_from", CFunction::kSwitchesFrom},
    {"switches_to", CFunction::kSwitchesTo},
    {"modifies_frontier", CFunction::kModifiesFrontier},
    {"reads_stack_top", CFunction::kReadsStackTop},
    {"writes_stack_top", CFunction::kWritesStackTop},
};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '\''; }

inline bool is_keyword(std::string_view word) {
  return std::binary_search(std::begin(kKeywords), std::end(kKeywords), word);
}

static_assert(std::is_sorted(std::begin(kKeywords), std::end(kKeywords)));

/// Whether `word` is `prefix` and then digits.
inline bool is_sized(std::string_view word, std::string_view prefix) {
  return word.size() > prefix.size() && word.starts_with(prefix) &&
         std::all_of(word.begin() + prefix.size(), word.end(), is_digit);
}

inline bool is_built_in_type(std::string_view word) {
  return is_sized(word, "w") || is_sized(word, "bits") || word == "r32" || word == "r64" || word == "cptr" ||
         word == "mut" || word == "signed";
}

/// Equal for variables that are written alike. Such a variable has the type last written for it.
inline std::int64_t spelling_of(const Operand& variable) {
  return variable.kind == Operand::Kind::Slot ? ~variable.value : variable.value;
}

/// The type that a bare number takes where a value of type `wanted` is expected. kNone and kUnit expect nothing.
inline TypeId literal_type(const Program& program, TypeId wanted, bool is_real) {
  if (wanted == kNone || !program.types[wanted].is_storable()) return is_real ? kReal64 : kWord64;
  if (wanted == kReal32 || wanted == kReal64) return wanted;
  return is_real ? kReal64 : kWord8 + std::countr_zero(program.types[wanted].bytes());
}

}  // namespace kiloton::machine::mir
