#include "machine/builtins.h"

#include <algorithm>
#include <utility>

namespace kiloton::machine {
namespace {

constexpr std::pair<std::string_view, std::string_view> kBuiltins[] = {
    {"__builtin_popcount", "Word32_popCount"},   {"__builtin_popcountl", "Word64_popCount"},
    {"__builtin_popcountll", "Word64_popCount"}, {"__builtin_clz", "Word32_leadingZeros"},
    {"__builtin_clzl", "Word64_leadingZeros"},   {"__builtin_clzll", "Word64_leadingZeros"},
    {"__builtin_ctz", "Word32_trailingZeros"},   {"__builtin_ctzl", "Word64_trailingZeros"},
    {"__builtin_ctzll", "Word64_trailingZeros"}, {"__builtin_bswap16", "Word16_byteSwap"},
    {"__builtin_bswap32", "Word32_byteSwap"},    {"__builtin_bswap64", "Word64_byteSwap"},
    {"__builtin_prefetch", "CPointer_prefetch"},
};

/// A word result may have any width, since C's built-ins give an int.
bool has_types_of(const Program& program, const CFunction& function, const Primitive& primitive) {
  const auto is_real = [&](TypeId id) { return program.types[id].kind == Type::Kind::Real; };
  const auto is_word = [&](TypeId id) { return program.types[id].bits != 0 && !is_real(id) && !program.is_objptr(id); };
  const auto same_storage = [&](TypeId wanted, TypeId given) {
    return wanted != kAnyObjptr && is_real(wanted) == is_real(given) &&
           program.types[wanted].bits == program.types[given].bits;
  };
  return std::ranges::equal(primitive.arguments, function.args, same_storage) &&
         (same_storage(primitive.result, function.result) || (is_word(primitive.result) && is_word(function.result)));
}

}  // namespace

std::optional<PrimitiveId> find_builtin(std::string_view name) {
  for (const auto& [builtin, primitive] : kBuiltins) {
    if (builtin == name) return find_primitive(primitive);
  }
  return std::nullopt;
}

std::optional<PrimitiveId> primitive_for(const Program& program, const CFunction& function) {
  if (function.symbol == kNone) return std::nullopt;
  const std::string& name = program.symbols[function.symbol].name;
  std::optional<PrimitiveId> id = find_builtin(name);
  if (!id) id = find_primitive(name);
  return id && has_types_of(program, function, primitives()[*id]) ? id : std::nullopt;
}

}  // namespace kiloton::machine
