// The imports that are primitives in disguise: C's built-ins, and what MLton defines in its headers.
#pragma once

#include <optional>
#include <string_view>

#include "machine/program.h"

namespace kiloton::machine {

/// The primitive behind a name such as __builtin_popcount. No library has these, so they cannot be called.
std::optional<PrimitiveId> find_builtin(std::string_view name);

/// The primitive that a call of `function` amounts to, if its name and its types are those of one.
std::optional<PrimitiveId> primitive_for(const Program& program, const CFunction& function);

}  // namespace kiloton::machine
