// Names for code addresses. ML functions are local symbols, so dladdr does not know them; the ELF file does.
#pragma once

namespace kiloton::runtime {

// The function that holds `address`, or null if its file has been stripped. Good until the next call.
// Allocates nothing, so a signal handler may use it.
const char* function_name_at(const void* address);

}  // namespace kiloton::runtime
