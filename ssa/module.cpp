#include "ssa/module.h"

#include <algorithm>
#include <utility>

namespace kiloton::ssa {

SymbolId Module::symbol(std::string_view name, Linkage linkage) {
  const auto found = std::find_if(symbols.begin(), symbols.end(), [&](const Symbol& s) { return s.name == name; });
  const auto id = static_cast<SymbolId>(found - symbols.begin());
  if (found == symbols.end()) symbols.push_back({std::string(name), linkage});
  return id;
}

SymbolId Module::define(std::string_view name, Data definition) {
  definition.symbol = symbol(name);
  symbols[definition.symbol].data = static_cast<std::uint32_t>(data.size());
  return data.emplace_back(std::move(definition)).symbol;
}

std::uint32_t Module::c_function(const CFunction& function) {
  const auto index =
      static_cast<std::uint32_t>(std::find(c_functions.begin(), c_functions.end(), function) - c_functions.begin());
  if (index == c_functions.size()) c_functions.push_back(function);
  return index;
}

}  // namespace kiloton::ssa
