#include "ssa/program_tables.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

namespace kiloton::ssa {
namespace {

constexpr std::size_t kWordBytes = 8;

static_assert(std::endian::native == std::endian::little && sizeof(void*) == kWordBytes,
              "the tables are laid out by the host's compiler");

/// A read-only Data under construction.
class Table {
 public:
  Table(Module& module, std::string_view name) : module_(module) { data_.symbol = module.symbol(name); }

  Relocation end() const { return {.symbol = data_.symbol, .addend = static_cast<std::int64_t>(data_.bytes.size())}; }

  /// Appends `items` at a word boundary, and gives their address.
  template <typename T>
  Relocation append(std::span<const T> items) {
    data_.bytes.resize((data_.bytes.size() + kWordBytes - 1) / kWordBytes * kWordBytes);
    const Relocation address = end();
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(items.data());
    data_.bytes.insert(data_.bytes.end(), bytes, bytes + items.size_bytes());
    return address;
  }

  /// Appends an array of addresses that ends in null.
  Relocation append_addresses(const std::vector<Relocation>& targets) {
    const Relocation address = append<std::uint64_t>(std::vector<std::uint64_t>(targets.size() + 1));
    for (std::size_t i = 0; i < targets.size(); ++i) point(address.addend + i * kWordBytes, targets[i]);
    return address;
  }

  Relocation append_strings(const std::vector<std::string>& strings) {
    std::vector<Relocation> addresses;
    addresses.reserve(strings.size());
    for (const std::string& text : strings) addresses.push_back(append<char>({text.c_str(), text.size() + 1}));
    return append_addresses(addresses);
  }

  Relocation append_counted(const std::vector<std::vector<std::uint32_t>>& sequences) {
    std::vector<Relocation> addresses;
    for (std::vector<std::uint32_t> sequence : sequences) {
      sequence.insert(sequence.begin(), static_cast<std::uint32_t>(sequence.size()));
      addresses.push_back(append<std::uint32_t>(sequence));
    }
    return append_addresses(addresses);
  }

  void point(std::uint64_t offset, Relocation target) {
    target.offset = offset;
    if (target.symbol != kNone) data_.relocations.push_back(target);
  }

  void finish() {
    std::sort(data_.relocations.begin(), data_.relocations.end(),
              [](const Relocation& a, const Relocation& b) { return a.offset < b.offset; });
    module_.symbols[data_.symbol].data = static_cast<std::uint32_t>(module_.data.size());
    module_.data.push_back(std::move(data_));
  }

 private:
  Module& module_;
  Data data_;
};

KtProgram plain_members(const Module& module, const EntryPoints& entry_points) {
  KtProgram program{};
  program.site_table_count = entry_points.site_table_count;
  program.object_type_count = module.object_types.size();
  program.magic = module.magic;
  program.handles_signals = module.handles_signals ? 1 : 0;
  program.alignment = module.alignment;
  program.profile_kind = module.profile_kind;
  program.profile_stack = module.profile_stack ? 1 : 0;
  program.source_name_count = module.source_maps.names.size();
  program.source_count = module.source_maps.sources.size();
  program.source_seq_count = module.source_maps.seqs.size();
  return program;
}

}  // namespace

void add_program_tables(Module& module, const EntryPoints& entry_points) {
  Table table(module, "kt_program");
  const KtProgram program = plain_members(module, entry_points);
  table.append<KtProgram>({&program, 1});

  table.point(offsetof(KtProgram, run), {.symbol = entry_points.run});
  table.point(offsetof(KtProgram, start), {.symbol = entry_points.start});
  table.point(offsetof(KtProgram, stack_barrier), {.symbol = entry_points.stack_barrier});
  table.point(offsetof(KtProgram, watermark), {.symbol = entry_points.watermark});
  table.point(offsetof(KtProgram, segment_end), {.symbol = entry_points.segment_end});
  table.point(offsetof(KtProgram, site_tables), {.symbol = entry_points.site_tables});
  for (std::size_t heap = 0; heap < KT_STATICS_COUNT; ++heap) {
    const SymbolId symbol = module.statics[heap];
    if (symbol == kNone) continue;
    const auto size = static_cast<std::int64_t>(module.data.at(module.symbols[symbol].data).bytes.size());
    const std::size_t range = offsetof(KtProgram, statics) + heap * sizeof(KtRange);
    table.point(range + offsetof(KtRange, begin), {.symbol = symbol});
    table.point(range + offsetof(KtRange, end), {.symbol = symbol, .addend = size});
  }

  // What the members point to follows them, under the same symbol.
  table.point(offsetof(KtProgram, object_types), table.append<KtObjectType>(module.object_types));
  table.point(offsetof(KtProgram, runtime_words), table.append_strings(module.runtime_words));
  table.point(offsetof(KtProgram, source_names), table.append_strings(module.source_maps.names));
  table.point(offsetof(KtProgram, sources), table.append<KtSource>(module.source_maps.sources));
  table.point(offsetof(KtProgram, source_seqs), table.append_counted(module.source_maps.seqs));
  table.finish();
}

}  // namespace kiloton::ssa
