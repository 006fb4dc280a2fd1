#include "codegen-amd64/data.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace kiloton::amd64 {
namespace {

constexpr std::size_t kWordBytes = 8;
constexpr std::size_t kWordsPerLine = 16;

void write_bytes(std::string& text, std::span<const std::uint8_t> bytes) {
  while (bytes.size() >= kWordBytes) {
    const std::size_t zeros =
        std::find_if(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte != 0; }) - bytes.begin();
    if (zeros >= kWordBytes * kWordsPerLine) {
      put(text, "\t.zero {}\n", zeros / kWordBytes * kWordBytes);
      bytes = bytes.subspan(zeros / kWordBytes * kWordBytes);
      continue;
    }
    for (std::size_t i = 0; i < kWordsPerLine && bytes.size() >= kWordBytes; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data(), kWordBytes);
      put(text, "{}{:#x}", i == 0 ? "\t.quad " : ",", word);
      bytes = bytes.subspan(kWordBytes);
    }
    text += '\n';
  }
  if (!bytes.empty()) put(text, "\t.byte {}\n", fmt::join(bytes, ","));
}

}  // namespace

void write_data(Unit& unit, const ssa::Data& data) {
  const bool is_blank = data.relocations.empty() &&
                        std::all_of(data.bytes.begin(), data.bytes.end(), [](std::uint8_t byte) { return byte == 0; });
  const std::string_view section = data.writable              ? (is_blank ? ".bss" : ".data")
                                   : data.relocations.empty() ? ".rodata"
                                                              : ".data.rel.ro";
  std::string& text = unit.text;
  put(text, "\n\t.section {1}\n\t.p2align 4\n\t.globl {0}\n\t.type {0}, @object\n\t.size {0}, {2}\n{0}:\n",
      unit.symbol(data.symbol), section, data.bytes.size());
  const std::span<const std::uint8_t> bytes = data.bytes;
  std::size_t done = 0;
  for (const ssa::Relocation& relocation : data.relocations) {
    write_bytes(text, bytes.subspan(done, relocation.offset - done));
    put(text, "\t.quad {}\n", unit.symbol(relocation.symbol, relocation.addend));
    done = relocation.offset + kWordBytes;
  }
  write_bytes(text, bytes.subspan(done));
}

}  // namespace kiloton::amd64
