// Raw memory. The collector treats addresses as numbers, since it compares and subtracts those of unrelated objects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kiloton::gc {

using Address = uintptr_t;

inline constexpr size_t kWord = 8;
inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;

inline Address address_of(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }

template <typename T = char>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(address);
}

// Under -align 4 a word may lie on a 4-byte boundary.
inline Address load(Address address) {
  Address word = 0;
  std::memcpy(&word, pointer_to(address), sizeof word);
  return word;
}

inline void store(Address address, Address word) { std::memcpy(pointer_to(address), &word, sizeof word); }

inline void move_bytes(Address to, Address from, size_t bytes) {
  std::memmove(pointer_to(to), pointer_to(from), bytes);
}

inline void prefetch(Address address) { __builtin_prefetch(pointer_to(address)); }

// `unit` is a power of two.
constexpr size_t round_down(size_t value, size_t unit) { return value & ~(unit - 1); }
constexpr size_t round_up(size_t value, size_t unit) { return round_down(value + unit - 1, unit); }

constexpr size_t minus_or_zero(size_t value, size_t less) { return value > less ? value - less : 0; }

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] size_t size() const { return end - begin; }
  [[nodiscard]] bool contains(Address address) const { return address - begin < end - begin; }
};

}  // namespace kiloton::gc
