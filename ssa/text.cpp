#include "ssa/text.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace kiloton::ssa {

const std::string& linker_name(const Symbol& symbol) {
  const std::string& name = symbol.name;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$'; };
  const bool starts_well = !name.empty() && (std::isalpha(static_cast<unsigned char>(name[0])) != 0 || name[0] == '_');
  if (starts_well && std::all_of(name.begin(), name.end(), is_plain)) return name;
  throw std::invalid_argument(fmt::format("the linker cannot take the symbol {:?}", name));
}

}  // namespace kiloton::ssa
