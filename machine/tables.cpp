#include "machine/tables.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <utility>

namespace kiloton::machine {
namespace {

template <typename Item, typename Index>
std::uint32_t intern(std::vector<Item>& table, Index& index, const Item& item) {
  const auto [entry, is_new] = index.try_emplace(item, next_id(table));
  if (is_new) table.push_back(item);
  return entry->second;
}

template <typename... Parts>
std::size_t hash_all(const Parts&... parts) {
  std::size_t seed = 0;
  (boost::hash_combine(seed, parts), ...);
  return seed;
}

TypeId type_of(StateField field) {
  if (field >= StateField::AtomicState) return kWord32;
  return field == StateField::ExnStack ? kWord64 : kCPointer;
}

}  // namespace

std::size_t Tables::Hash::operator()(const Type& type) const { return hash_all(type.kind, type.bits, type.parts); }

std::size_t Tables::Hash::operator()(const CFunction& function) const {
  return hash_all(function.symbol, function.args, function.result);
}

std::size_t Tables::Hash::operator()(const Exits& exits) const { return hash_all(exits.raises, exits.results); }

std::size_t Tables::Hash::operator()(const Operand& operand) const {
  // The reader's hottest lookup. The map mixes the bits again, so odd multipliers are enough.
  return static_cast<std::uint64_t>(operand.value) * 0x9E3779B97F4A7C15 +
         (std::uint64_t{operand.base} << 32U | operand.index) * 0xD6E8FEB86659FD93 +
         (std::uint64_t{operand.type} << 4U | static_cast<unsigned>(operand.kind));
}

Tables::Tables(Source source) {
  program.source = std::move(source);
  type({Type::Kind::Bits, 0});
  for (const std::uint32_t bits : {8, 16, 32, 64}) type({Type::Kind::Word, bits});
  for (const std::uint32_t bits : {32, 64}) type({Type::Kind::Real, bits});
  type({Type::Kind::CPointer, 64});
}

TypeId Tables::type(Type type) {
  if (type.kind == Type::Kind::Objptr) {
    std::sort(type.parts.begin(), type.parts.end());
    type.parts.erase(std::unique(type.parts.begin(), type.parts.end()), type.parts.end());
  }
  return intern(program.types, types_, type);
}

OperandId Tables::operand(const Operand& operand) { return intern(program.operands, operands_, operand); }

OperandId Tables::constant(TypeId type, std::uint64_t bits) {
  const std::uint32_t width = program.types[type].bits;
  if (width < 64) bits &= (std::uint64_t{1} << width) - 1;
  return operand({.kind = Operand::Kind::Constant, .type = type, .value = static_cast<std::int64_t>(bits)});
}

OperandId Tables::state(StateField field) {
  return operand({.kind = Operand::Kind::State, .type = type_of(field), .value = static_cast<std::int64_t>(field)});
}

OperandId Tables::temporary(std::string_view name, TypeId type) {
  return operand({.kind = Operand::Kind::Temporary, .type = type, .value = temporary_name(name)});
}

std::uint32_t Tables::temporary_name(std::string_view name) {
  const auto found = temporary_names_.find(name);
  if (found != temporary_names_.end()) return found->second;
  return intern(program.temporary_names, temporary_names_, std::string(name));
}

SymbolId Tables::symbol(std::string_view name, Symbol::Scope scope) {
  const auto [entry, is_new] = symbols_.try_emplace(std::string(name), next_id(program.symbols));
  if (is_new) program.symbols.push_back({std::string(name), scope});
  Symbol& symbol = program.symbols[entry->second];
  symbol.scope = std::min(symbol.scope, scope);
  return entry->second;
}

CFunctionId Tables::c_function(const CFunction& function) {
  return intern(program.c_functions, c_functions_, function);
}

std::uint32_t Tables::exits(const Exits& exits) { return intern(program.exits, exits_, exits); }

}  // namespace kiloton::machine
