#include "ssa/text.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace kiloton::ssa {

std::string escaped(std::string_view bytes) {
  std::string text;
  for (const unsigned char c : bytes) {
    if (c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?') {  // ?? starts a trigraph
      put(text, "\\{:03o}", c);
    } else {
      text += static_cast<char>(c);
    }
  }
  return text;
}

Origin first_origin(const Function& function, BlockId block) {
  for (const Value value : function.blocks[block].insts) {
    if (function[value].origin != kUnknownOrigin) return function[value].origin;
  }
  const Origin last = function.terminator(block).origin;
  return last != kUnknownOrigin ? last : function.origin;
}

const std::string& linker_name(const Symbol& symbol) {
  const std::string& name = symbol.name;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$'; };
  const bool starts_well = !name.empty() && (std::isalpha(static_cast<unsigned char>(name[0])) != 0 || name[0] == '_');
  if (starts_well && std::all_of(name.begin(), name.end(), is_plain)) return name;
  throw std::invalid_argument(fmt::format("the linker cannot take the symbol {:?}", name));
}

}  // namespace kiloton::ssa
