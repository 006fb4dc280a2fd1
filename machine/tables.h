#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/program.h"

namespace kiloton::machine {

struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

/// A map from text to an id that is searched without making a string.
using TextMap = boost::unordered_flat_map<std::string, std::uint32_t, TextHash, std::equal_to<>>;

/// A program under construction, with the indexes that give equal things one id.
class Tables {
 public:
  explicit Tables(Source source);

  Program program;

  TypeId type(Type type);
  TypeId pointer_to(ObjectTypeId object) { return type({Type::Kind::Objptr, 64, {object}}); }
  OperandId operand(const Operand& operand);
  OperandId constant(TypeId type, std::uint64_t bits);
  OperandId state(StateField field);
  OperandId temporary(std::string_view name, TypeId type);
  std::uint32_t temporary_name(std::string_view name);
  /// A name that comes with several scopes gets the narrowest.
  SymbolId symbol(std::string_view name, Symbol::Scope scope);
  CFunctionId c_function(const CFunction& function);
  std::uint32_t exits(const Exits& exits);

  Range<std::uint32_t> list(std::span<const std::uint32_t> ids) { return append(program.id_pool, ids); }
  Range<std::uint32_t> single(std::uint32_t id) { return list(std::span(&id, 1)); }
  Range<Init> list(std::span<const Init> inits) { return append(program.init_pool, inits); }
  Range<Case> list(std::span<const Case> cases) { return append(program.case_pool, cases); }
  Range<Statement> list(std::span<const Statement> all) { return append(program.statement_pool, all); }

 private:
  struct Hash {
    std::size_t operator()(const Type& type) const;
    std::size_t operator()(const Operand& operand) const;
    std::size_t operator()(const CFunction& function) const;
    std::size_t operator()(const Exits& exits) const;
  };
  template <typename Key>
  using Index = boost::unordered_flat_map<Key, std::uint32_t, Hash>;

  template <typename Item>
  static Range<Item> append(std::vector<Item>& pool, std::span<const Item> items) {
    pool.insert(pool.end(), items.begin(), items.end());
    return {static_cast<std::uint32_t>(pool.size() - items.size()), static_cast<std::uint32_t>(items.size())};
  }

  Index<Type> types_;
  Index<Operand> operands_;
  Index<CFunction> c_functions_;
  Index<Exits> exits_;
  TextMap temporary_names_;
  TextMap symbols_;
};

/// The id that the next item of a table will have.
template <typename Item>
std::uint32_t next_id(const std::vector<Item>& table) {
  return static_cast<std::uint32_t>(table.size());
}

}  // namespace kiloton::machine
