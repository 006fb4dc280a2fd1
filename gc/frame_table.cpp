#include "gc/frame_table.h"

#include <bit>

#include "gc/fatal.h"

namespace kiloton::gc {
namespace {

Address follow(const int32_t& distance) { return address_of(&distance) + static_cast<intptr_t>(distance); }

}  // namespace

void FrameTable::build() {
  size_t count = 1;
  for (const KtNativeSites& table : site_tables_) count += table.end - table.begin;
  const size_t capacity = std::bit_ceil(2 * count);
  shift_ = 64 - std::countr_zero(capacity);
  entries_.assign(capacity, {});
  for (const KtNativeSites& table : site_tables_) {
    for (const KtNativeSite& site : std::span(table.begin, table.end)) {
      const Address return_address = follow(site.return_address);
      entry_for(return_address) = {return_address, pointer_to<const KtFrameLayout>(follow(site.layout))};
    }
  }
}

void FrameTable::report_unknown(Address return_word) {
  panic("gc: no frame table lists the return address %#zx", return_word);
}

}  // namespace kiloton::gc
