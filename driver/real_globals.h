#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kiloton::driver {

/// The bits of each initial value of the array `globalReal<width>`, if this C file from MLton defines it.
std::vector<std::uint64_t> read_real_globals(std::string_view c_text, unsigned width);

}  // namespace kiloton::driver
