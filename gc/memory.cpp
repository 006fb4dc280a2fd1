#include "gc/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "abi/frames.h"
#include "gc/fatal.h"
#include "gc/system_limits.h"

namespace kiloton::gc {
namespace {

// The stack gets an eighth of the reservation, and may have to take the whole capacity.
constexpr size_t kStackShare = 8;
constexpr size_t kRoomForC = 8 * kMiB;
constexpr size_t kSmallestReservation = 16 * kMiB;
constexpr size_t kLargestReservation = 1024 * kGiB;  // keeps the remembered set's indices within 32 bits
constexpr size_t kSmallestForHugePages = 256 * kMiB;
constexpr size_t kFirstEdenBytes = 256 * kKiB;

void advise_whole_pages(Range range, int advice) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const Address begin = round_up(range.begin, page);
  const Address end = round_down(range.end, page);
  if (begin < end) madvise(pointer_to(begin), end - begin, advice);
}

}  // namespace

void release_pages(Range range) { advise_whole_pages(range, MADV_DONTNEED); }
void populate_pages(Range range) { advise_whole_pages(range, MADV_POPULATE_WRITE); }

Memory::Memory(const Options& options) {
  const SystemLimits limits = read_system_limits();
  const size_t asked = std::max(options.fixed_heap, options.max_heap);
  physical = limits.physical;
  capacity = std::min(asked != 0 ? asked : limits.usable, kLargestReservation);
  reserve(std::min({kStackShare * (capacity + kRoomForC), limits.address_space, kLargestReservation}));
  divide();
  capacity = std::min(capacity, mature.size());
  if (mprotect(pointer_to(guard.begin), guard.size(), PROT_NONE) != 0) die_out_of_memory(guard.size());
  if (whole_.size() >= kSmallestForHugePages) ask_for_huge_pages();
}

Memory::~Memory() { munmap(pointer_to(whole_.begin), whole_.size()); }

// Strict overcommit and small address spaces refuse without saying how much they would give.
void Memory::reserve(size_t bytes) {
  for (size_t size = bytes; size >= kSmallestReservation; size /= 2) {
    size = round_down(size, kHugePage);
    void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base != MAP_FAILED) {
      whole_ = {address_of(base), address_of(base) + size};
      return;
    }
  }
  die_out_of_memory(kSmallestReservation);
}

void Memory::divide() {
  const size_t total = whole_.size();
  const size_t unit = total >= kSmallestForHugePages ? kHugePage : kLargestPage;
  Address next = round_down(whole_.end, unit);
  const auto take = [&](size_t bytes) {
    const Address end = next;
    next -= round_up(bytes, unit);
    return Range{next, end};
  };
  stack = take(total / kStackShare);
  guard = take(KT_STACK_GUARD_BYTES);
  eden = take(total / 16);
  first_eden = {take(kFirstEdenBytes).end - kFirstEdenBytes, eden.begin};
  survivors[1] = take(std::min(total / 128, kGiB));
  survivors[0] = take(survivors[1].size());
  young = {next, eden.end};
  const size_t mature_at_most = next - whole_.begin;
  remembered_list = take(mature_at_most / 64);
  remembered_bits = take(mature_at_most / 32);
  mature = {round_up(whole_.begin, unit), next};
}

// Each space starts on small pages. The advice may fail, as on a kernel without huge pages, and nothing is lost.
void Memory::ask_for_huge_pages() const {
  const auto advise = [](Address begin, Address end) {
    if (begin < end) madvise(pointer_to(begin), end - begin, MADV_HUGEPAGE);
  };
  advise(mature.begin + kHugePage, mature.end - kHugePage);
  for (const Range& space : survivors) advise(space.begin + kHugePage, space.end);
  advise(eden.begin, eden.end);
  advise(stack.begin, stack.end - kHugePage);
}

}  // namespace kiloton::gc
