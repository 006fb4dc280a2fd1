#pragma once

// What both emitters need in order to write text.

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "ssa/module.h"

namespace kiloton::ssa {

template <typename... Args>
void put(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  fmt::memory_buffer buffer;
  fmt::format_to(fmt::appender(buffer), format, std::forward<Args>(args)...);
  text.append(buffer.data(), buffer.size());
}

/// Gives text that stands for these bytes between double quotes, in C and in assembly alike.
std::string escaped(std::string_view bytes);

/// The first origin that is known in a block, or else that of the function.
Origin first_origin(const Function& function, BlockId block);

/// Throws std::invalid_argument if the name could not stand unquoted in assembly, as gcc would write it.
const std::string& linker_name(const Symbol& symbol);

}  // namespace kiloton::ssa
