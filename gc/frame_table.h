// From a return word to its frame's layout.
#pragma once

#include <span>

#include "abi/program.h"
#include "gc/address.h"
#include "gc/buffer.h"

namespace kiloton::gc {

// Native return addresses are hashed on first use, so a program that never looks at its stack pays nothing.
class FrameTable {
 public:
  explicit FrameTable(std::span<const KtNativeSites> site_tables) : site_tables_(site_tables) {}

  // After this, several threads may call find at once.
  void prepare() {
    if (entries_.empty()) [[unlikely]] {
      build();
    }
  }

  const KtFrameLayout& find(Address return_word) {
    if (site_tables_.empty()) return *pointer_to<const KtPortableSite>(return_word)->layout;
    prepare();
    const Entry& entry = entry_for(return_word);
    if (entry.layout == nullptr) [[unlikely]] {
      report_unknown(return_word);
    }
    return *entry.layout;
  }

 private:
  struct Entry {
    Address return_address;
    const KtFrameLayout* layout;
  };

  // The entry that holds the address, or the empty one where it belongs.
  [[nodiscard]] Entry& entry_for(Address return_address) const {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    size_t index = (return_address * kGoldenRatio) >> shift_;
    while (entries_[index].return_address != return_address && entries_[index].layout != nullptr) {
      index = (index + 1) & (entries_.size() - 1);
    }
    return entries_[index];
  }

  void build();
  [[noreturn]] static void report_unknown(Address return_word);

  std::span<const KtNativeSites> site_tables_;
  Buffer<Entry> entries_;
  int shift_ = 0;
};

// Remembers its last answer, which in a deep recursion is nearly always the next one too.
class FrameReader {
 public:
  explicit FrameReader(FrameTable& table) : table_(table) {}

  const KtFrameLayout& layout(Address return_word) {
    if (return_word != last_word_ || last_layout_ == nullptr) {
      last_word_ = return_word;
      last_layout_ = &table_.find(return_word);
    }
    return *last_layout_;
  }

 private:
  FrameTable& table_;
  Address last_word_ = 0;
  const KtFrameLayout* last_layout_ = nullptr;
};

template <typename Visit>
void for_each_frame_slot(Address frame, const KtFrameLayout& layout, Visit&& visit) {
  Address slot = frame;
  for (const uint32_t entry : std::span(pointer_to<const uint32_t>(address_of(&layout + 1)), layout.entry_count)) {
    if (entry % KT_FRAME_ENTRY_KINDS == KT_FRAME_OFFSET) [[likely]] {
      visit(slot = frame + entry);
      continue;
    }
    const bool is_run = entry % KT_FRAME_ENTRY_KINDS == KT_FRAME_RUN;
    const uint32_t rest = entry / KT_FRAME_ENTRY_KINDS;
    for (uint32_t index = 0; index < (is_run ? rest : uint32_t{KT_FRAME_BIT_COUNT}); ++index) {
      slot += kWord;
      if (is_run || (rest >> index & 1) != 0) visit(slot);
    }
  }
}

}  // namespace kiloton::gc
