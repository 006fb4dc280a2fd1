// Each piece of data becomes a packed structure of runs. Bytes go in string literals, which cost a compiler least.
// Addresses go in arrays of words, along with the short gaps between them, since a member costs more than an element.
//
// An address still costs a C compiler about a kilobyte. So very many that point into one symbol are left as bytes, and
// are relocated before main. Each holds its offset in its low half, and the distance to the next in its high half.

#include "codegen-c/data.h"

#include <cstring>
#include <map>
#include <utility>

#include "codegen-c/text.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

constexpr std::size_t kWordBytes = 8;
constexpr std::size_t kLongestGapInWords = 16;
constexpr std::size_t kWordsPerLine = 6;
constexpr std::size_t kShortestChain = 16384;

struct Chain {
  SymbolId target;
  std::uint64_t first;
};

/// Takes the relocations that are worth chaining out of `data`.
std::vector<Chain> make_chains(Data& data) {
  if (data.bytes.size() > UINT32_MAX) return {};
  const auto fits = [](const Relocation& relocation) { return std::in_range<std::uint32_t>(relocation.addend); };
  std::map<SymbolId, std::vector<Relocation>> by_target;
  for (const Relocation& relocation : data.relocations) {
    if (fits(relocation)) by_target[relocation.symbol].push_back(relocation);
  }
  std::erase_if(by_target, [](const auto& entry) { return entry.second.size() < kShortestChain; });
  std::erase_if(data.relocations,
                [&](const Relocation& each) { return fits(each) && by_target.contains(each.symbol); });
  std::vector<Chain> chains;
  for (const auto& [target, links] : by_target) {
    for (std::size_t i = 0; i < links.size(); ++i) {
      const std::uint64_t distance = i + 1 < links.size() ? links[i + 1].offset - links[i].offset : 0;
      const std::uint64_t word = distance << 32U | static_cast<std::uint64_t>(links[i].addend);
      std::memcpy(&data.bytes[links[i].offset], &word, kWordBytes);
    }
    chains.push_back({target, links[0].offset});
    data.writable = true;
  }
  return chains;
}

/// It has the first priority that is open to programs, since another constructor may open a library.
std::string relocator(Unit& unit, const Data& data, const Chain& chain) {
  return fmt::format(
      "__attribute__((constructor(101))) static void relocate_{}_{}(void) {{\n"
      "  for (u64 at = {}, word = -1; word >> 32 != 0; at += word >> 32) {{\n"
      "    word = KT_VOLATILE(u64, at, 0);\n"
      "    KT_VOLATILE(u64, at, 0) = {} + (u32)word;\n"
      "  }}\n}}\n",
      data.symbol, chain.target, unit.address(data.symbol, static_cast<std::int64_t>(chain.first)),
      unit.load_address(chain.target, 0));
}

struct Run {
  std::size_t begin;
  std::size_t end;
  bool is_words;
};

std::vector<Run> find_runs(const Data& data) {
  std::vector<Run> runs;
  std::size_t end = 0;
  for (const Relocation& relocation : data.relocations) {
    const std::size_t gap = relocation.offset - end;
    if (runs.empty() || gap % kWordBytes != 0 || gap > kLongestGapInWords * kWordBytes) {
      if (gap != 0) runs.push_back({end, relocation.offset, false});
      runs.push_back({relocation.offset, 0, true});
    }
    end = runs.back().end = relocation.offset + kWordBytes;
  }
  if (end < data.bytes.size() || runs.empty()) runs.push_back({end, data.bytes.size(), false});
  return runs;
}

std::string structure(const Data& data) {
  std::string text = fmt::format("{}struct __attribute__((packed, aligned(16))) {{", data.writable ? "" : "const ");
  for (const Run& run : find_runs(data)) {
    const std::size_t length = std::max<std::size_t>((run.end - run.begin) / (run.is_words ? kWordBytes : 1), 1);
    put(text, "\n  {} at{}[{}];", run.is_words ? "u64" : "char", run.begin, length);
  }
  return text + "\n}";
}

std::string initializer(Unit& unit, const Data& data) {
  const std::string_view bytes(reinterpret_cast<const char*>(data.bytes.data()), data.bytes.size());
  std::string text;
  auto relocation = data.relocations.begin();
  for (const Run& run : find_runs(data)) {
    if (!run.is_words) {
      const std::string_view all = bytes.substr(run.begin, run.end - run.begin);
      put(text, "  {},\n", string_literal(all.substr(0, all.find_last_not_of('\0') + 1)));
      continue;
    }
    text += "  {";
    for (std::size_t offset = run.begin, count = 1; offset < run.end; offset += kWordBytes, ++count) {
      if (relocation->offset == offset) {
        text += unit.address(relocation->symbol, relocation->addend);
        ++relocation;
      } else {
        std::int64_t word = 0;
        std::memcpy(&word, &bytes[offset], kWordBytes);
        text += literal(Type::I64, word);
      }
      text += count % kWordsPerLine == 0 ? ",\n   " : ", ";
    }
    text += "},\n";
  }
  return text;
}

}  // namespace

void write_data(Unit& unit) {
  std::vector<Data> all = unit.module().data;
  std::vector<std::vector<Chain>> chains;
  std::vector<std::string> names;
  for (Data& data : all) {
    chains.push_back(make_chains(data));
    names.push_back(unit.declare_object(data.symbol, structure(data)));
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    unit.add_definitions(fmt::format("__typeof__({0}) {0} = {{\n{1}}};\n", names[i], initializer(unit, all[i])));
    for (const Chain& chain : chains[i]) unit.add_definitions(relocator(unit, all[i], chain));
  }
}

}  // namespace kiloton::codegen_c
