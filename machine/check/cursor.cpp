#include "machine/check/cursor.h"

#include "machine/print.h"

namespace kiloton::machine::checking {
namespace {

/// A type may list thousands of object types.
std::string abridged(std::string text) {
  constexpr std::size_t kLongest = 160;
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace

void Cursor::fail(const std::string& cause) const {
  if (block == kNone) throw Error(program.source, position, cause);
  const Block& here = program.blocks[program.written_block(block)];
  const Block& entry = program.blocks[program.functions[here.function].entry()];
  throw Error(program.source, position, fmt::format("{} (in function {}, block {})", cause, entry.name, here.name));
}

bool Cursor::is_subtype(TypeId below, TypeId above) const {
  constexpr std::size_t kFewMembers = 8;
  if (below == above || program.types[below].parts.size() <= kFewMembers) return program.is_subtype(below, above);
  return subtypes.contains({below, above}) ||
         (program.is_subtype(below, above) && subtypes.emplace(below, above).second);
}

std::string Cursor::type(TypeId id) const { return abridged(show_type(program, id)); }

std::string Cursor::operand(OperandId id) const { return abridged(show_operand(program, id)); }

void Cursor::mismatch(TypeId found, std::string_view expected, std::string_view role) const {
  fail("expected {} for {}, found {}", expected, role, type(found));
}

void Cursor::require_count(std::size_t found, std::size_t expected, std::string_view items,
                           std::string_view owner) const {
  if (found != expected)
    fail("expected {} {}{} for {}, found {}", expected, items, expected == 1 ? "" : "s", owner, found);
}

}  // namespace kiloton::machine::checking
