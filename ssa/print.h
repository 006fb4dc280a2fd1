#pragma once

// The text form of SSA, which ssa/parse.h reads back.
//
//   func $sum(%0: ptr, %1: i64) no_raise {
//   ^0:
//     %3: i32 = load [%0 + %1*4] vector
//     %5: i32 = add_checked_s %3, 1:i32 -> ^1, ^2 unlikely
//   ...
//
// % marks a value, ^ a block, $ a function and @ a symbol. A constant with no type is an i64.

#include <string>
#include <string_view>

#include "ssa/module.h"

namespace kiloton::ssa {

// The words of the text form, indexed by the matching enumerations.
inline constexpr std::string_view kTypeNames[] = {"i8", "i16", "i32", "i64", "ptr", "f32", "f64", "none"};
inline constexpr std::string_view kRegionNames[] = {"unknown", "state", "immutable", "vector"};
inline constexpr std::string_view kLikelihoodNames[] = {"", "likely", "unlikely"};
inline constexpr std::string_view kLinkageNames[] = {"hidden", "public", "external"};
inline constexpr std::string_view kCKindNames[] = {"pure", "impure", "allocating", "suspending", "return_to_c"};
inline constexpr std::string_view kObjectKindNames[] = {"normal", "sequence", "stack", "weak"};
inline constexpr std::string_view kConstraintNames[] = {"register", "memory", "immediate"};

constexpr std::string_view name_of(Type type) { return kTypeNames[static_cast<unsigned>(type)]; }

/// These accept ill-formed code too, so that the verifier can show it.
std::string print(const Module& module, const Function& function, Value instruction);
std::string print(const Module& module, const Function& function);

/// Prints the code and all that it refers to, but not what only the runtime reads, such as the source maps.
std::string print(const Module& module);

}  // namespace kiloton::ssa
