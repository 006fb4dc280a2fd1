#pragma once

// The C that does not depend on the program.

#include <cstddef>
#include <string>
#include <string_view>

namespace kiloton::codegen_c {

/// Opens every unit: types, macros and the conventions that functions follow.
std::string prelude();

/// Defines what the prelude declares, for a program that passes up to `value_count` values at a time.
std::string trampoline(std::size_t value_count, std::string_view resume_main);

// The symbols that these two declare under their own names.
inline constexpr std::string_view kStateSymbol = "kt_state";
inline constexpr std::string_view kRunSymbol = "kt_run";
inline constexpr std::string_view kStartSymbol = "kt_start";
inline constexpr std::string_view kBarrierSymbol = "kt_stack_barrier";

}  // namespace kiloton::codegen_c
