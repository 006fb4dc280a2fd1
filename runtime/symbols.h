// Names for code addresses. ML functions are local symbols, so dladdr does not know them; the ELF file does.
#pragma once

#include <array>

namespace kiloton::runtime {

using CodeName = std::array<char, 256>;  // padded with zeros

// The function that holds `address`; or, if its file has been stripped, the file and an offset.
// Allocates nothing, so a signal handler may use it.
CodeName name_of_code(const void* address);

}  // namespace kiloton::runtime
