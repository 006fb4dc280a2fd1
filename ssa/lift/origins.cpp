#include "ssa/lift/origins.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "machine/tables.h"

namespace kiloton::ssa::lifting {
namespace {

constexpr auto kNowhere = std::string_view::npos;

struct FileAndLine {
  std::string_view file;
  std::uint32_t line = 0;
};

/// Where the name of a function ends in "NAME FILE". A name has spaces only within a part such as ".<case x :: _>".
std::size_t end_of_name(std::string_view text) {
  const std::size_t space = text.find(' ');
  const std::size_t bracket = text.substr(0, space).rfind('<');
  const bool is_open = bracket != kNowhere && bracket + 1 < text.size() && text[bracket + 1] >= 'a' &&
                       text[bracket + 1] <= 'z' && text.find('>', bracket) > space;
  const std::size_t close = text.rfind("> ");
  return is_open && close != kNowhere ? close + 1 : space;
}

/// MLton writes "NAME<tab>FILE: LINE" for mlprof, and "NAME FILE LINE.COLUMN" for call stacks.
std::optional<FileAndLine> read_source_name(std::string_view text) {
  const std::size_t last_space = text.rfind(' ');
  if (last_space == kNowhere) return std::nullopt;
  FileAndLine place = {text.substr(0, last_space)};
  std::from_chars(text.data() + last_space + 1, text.data() + text.size(), place.line);
  const bool is_for_mlprof = place.file.ends_with(':') && text.find('.', last_space) == kNowhere;
  if (is_for_mlprof) place.file.remove_suffix(1);
  const std::size_t end = is_for_mlprof ? place.file.find('\t') : end_of_name(place.file);
  if (end != kNowhere) place.file.remove_prefix(end + 1);
  return place.line == 0 || place.file.empty() ? std::nullopt : std::optional(place);
}

std::uint32_t last_line(const machine::Program& program) {
  std::uint32_t last = 0;
  for (const machine::Block& block : program.blocks) last = std::max(last, block.transfer.position.line);
  return last;
}

}  // namespace

Origins::Origins(const machine::Program& program, SourceLines& table) : program_(program) {
  const std::uint32_t line_count = program.source.path.ends_with(".mir") ? last_line(program) : 0;
  if (line_count != 0) {
    table.files = {"<unknown>", program.source.path};
    table.lines = {{0, 1}};
    for (std::uint32_t line = 1; line <= line_count; ++line) table.lines.push_back({1, line});
    return;
  }
  of_blocks_.resize(program.blocks.size(), kUnknownOrigin);
  if (program.source_maps) read_source_maps(table);
}

Origin Origins::of(const machine::Block& block, machine::Position position) const {
  return of_blocks_.empty() ? position.line : of_blocks_[&block - program_.blocks.data()];
}

void Origins::read_source_maps(SourceLines& table) {
  const machine::SourceMaps& maps = *program_.source_maps;
  table.files = {"<unknown>"};
  table.lines = {{0, 1}};
  machine::TextMap files;
  std::vector<Origin> of_sources;
  for (const machine::SourceMaps::Entry& source : maps.sources) {
    const std::optional<FileAndLine> place = read_source_name(maps.names[source.name]);
    of_sources.push_back(place ? machine::next_id(table.lines) : kUnknownOrigin);
    if (!place) continue;
    const auto [file, is_new] = files.try_emplace(std::string(place->file), machine::next_id(table.files));
    if (is_new) table.files.emplace_back(place->file);
    table.lines.push_back({file->second, place->line});
  }
  for (const machine::Function& function : program_.functions) spread_over(function, of_sources);
}

/// Only calls have a place. Any other block takes that of a block before it, and the entry that of the function.
void Origins::spread_over(const machine::Function& function, const std::vector<Origin>& of_sources) {
  Origin& of_entry = of_blocks_[function.entry()];
  for (const machine::BlockId id : function.blocks) {
    const machine::BlockId next = program_.blocks[id].transfer.next;
    if (next == kNone || program_.blocks[next].source_seq == kNone) continue;
    // The outermost source comes first.
    for (const std::uint32_t source : program_.source_maps->seqs[program_.blocks[next].source_seq]) {
      if (of_sources[source] == kUnknownOrigin) continue;
      if (of_entry == kUnknownOrigin) of_entry = of_sources[source];
      of_blocks_[id] = of_sources[source];
    }
  }
  if (of_entry == kUnknownOrigin) return;
  std::vector<machine::BlockId> placed;
  for (const machine::BlockId id : function.blocks) {
    if (of_blocks_[id] != kUnknownOrigin) placed.push_back(id);
  }
  for (std::size_t i = 0; i < placed.size(); ++i) {
    for_each_successor(program_, program_.blocks[placed[i]].transfer, [&](machine::BlockId target) {
      if (of_blocks_[target] != kUnknownOrigin) return;
      of_blocks_[target] = of_blocks_[placed[i]];
      placed.push_back(target);
    });
  }
}

}  // namespace kiloton::ssa::lifting
