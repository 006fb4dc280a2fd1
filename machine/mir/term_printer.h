#pragma once

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>

#include "machine/program.h"

namespace kiloton::machine::mir {

/// Appends names, types and operands to a text.
class TermPrinter {
 public:
  /// A message gives no types for variables and no short names for types.
  enum class Style : std::uint8_t { Message, File };

  TermPrinter(const Program& program, Style style);

  std::string text;

  template <typename... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::vformat_to(std::back_inserter(text), format, fmt::make_format_args(args...));
  }
  template <typename Items, typename Print>
  void separated(const Items& items, const Print& print, std::string_view separator = ", ") {
    std::string_view before;
    for (const auto& item : items) {
      text += std::exchange(before, separator);
      print(item);
    }
  }

  void name(std::string_view name);
  void quoted(std::string_view bytes, char quote = '"');
  void object_type(ObjectTypeId id);
  void type(TypeId id);
  /// `wanted` is the type that the reader will expect here, if any.
  void operand(OperandId id, TypeId wanted = kNone);
  /// Prints the place of a result. A variable takes its new type only at assigned(), as the reader has it.
  void destination(OperandId id);
  void assigned(OperandId id);
  void forget_variables() { variable_types_ = decltype(variable_types_)(); }
  /// The declarations of the short names that types have been given.
  const std::string& aliases() const { return alias_text_; }

 private:
  void spell(const Type& type);
  void variable(const Operand& variable, bool remember);
  void constant(const Operand& constant, TypeId wanted);
  void memory(const Operand& place);

  const Program& program_;
  Style style_;
  boost::unordered_flat_map<std::int64_t, TypeId> variable_types_;
  boost::unordered_flat_map<TypeId, std::size_t> aliases_;
  std::string alias_prefix_ = "t";
  std::string alias_text_;
};

}  // namespace kiloton::machine::mir
