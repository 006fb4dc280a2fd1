#pragma once

#include <fmt/core.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "machine/program.h"

namespace kiloton::machine::checking {

/// The place being checked, and the ways to complain about it.
struct Cursor {
  const Program& program;
  Position position = {};
  BlockId block = kNone;
  /// Pairs of pointer types that are known to fit. Such a type may have thousands of members.
  mutable boost::unordered_flat_set<std::pair<TypeId, TypeId>> subtypes = {};

  [[noreturn]] void fail(const std::string& cause) const;
  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    fail(fmt::vformat(format, fmt::make_format_args(args...)));
  }

  /// Runs `check` while pointing to `part`, if that is known.
  template <typename Check>
  void within(Position part, const Check& check) {
    const Position whole = std::exchange(position, part.line != 0 ? part : position);
    check();
    position = whole;
  }
  Position argument_position(Range<OperandId> args, std::size_t i) const {
    return args.first + i < program.id_positions.size() ? program.id_positions[args.first + i] : Position{};
  }
  /// Calls `check` on each operand of `args` and its number, and points to that operand meanwhile.
  template <typename Check>
  void for_each_argument(Range<OperandId> args, const Check& check) {
    for (std::size_t i = 0; i < args.count; ++i)
      within(argument_position(args, i), [&] { check(program[args][i], i); });
  }

  std::string type(TypeId id) const;
  std::string operand(OperandId id) const;
  bool is_subtype(TypeId below, TypeId above) const;
  /// `role` names what has type `found`.
  void require_subtype(TypeId found, TypeId expected, std::string_view role) const {
    if (!is_subtype(found, expected)) mismatch(found, type(expected), role);
  }
  [[noreturn]] void mismatch(TypeId found, std::string_view expected, std::string_view role) const;
  void require_count(std::size_t found, std::size_t expected, std::string_view items, std::string_view owner) const;
};

}  // namespace kiloton::machine::checking
