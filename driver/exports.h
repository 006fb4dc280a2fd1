#pragma once

#include <string>
#include <string_view>

namespace kiloton::driver {

/// C that defines what a header from `mlton -export-header` declares: a stub for each exported function, and each
/// variable of `_symbol alloc`. It is empty if there is none. `path` is for messages.
std::string define_exports(std::string_view header, const std::string& path);

/// C that defines NAME_open and NAME_close.
std::string define_library_entries(const std::string& name);

}  // namespace kiloton::driver
