// A growable array of plain values. Executables do not link the C++ library, so std::vector is out of reach.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "gc/fatal.h"

namespace kiloton::gc {

template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(size_t count, const T& value) { assign(count, value); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { std::free(begin_); }

  [[nodiscard]] size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] T* begin() const { return begin_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] T& back() const { return end_[-1]; }
  T& operator[](size_t index) const { return begin_[index]; }

  void push(const T& value) {
    make_room(1);
    *end_++ = value;
  }
  T pop() { return *--end_; }
  void truncate(size_t count) { end_ = begin_ + count; }
  void clear() { end_ = begin_; }

  void assign(size_t count, const T& value) {
    clear();
    make_room(count);
    end_ = std::fill_n(begin_, count, value);
  }

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(capacity_end_, other.capacity_end_);
  }

  void make_room(size_t count) {
    if (static_cast<size_t>(capacity_end_ - end_) < count) [[unlikely]] {
      grow(count);
    }
  }

  // For loops that keep the end in a register and fill the spare room themselves.
  [[nodiscard]] T* capacity_end() const { return capacity_end_; }
  void set_end(T* end) { end_ = end; }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    const size_t used = size();
    const size_t capacity = std::max({2 * used, used + count, size_t{64}});
    begin_ = static_cast<T*>(std::realloc(begin_, capacity * sizeof(T)));
    if (begin_ == nullptr) die_out_of_memory(capacity * sizeof(T));
    end_ = begin_ + used;
    capacity_end_ = begin_ + capacity;
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* capacity_end_ = nullptr;
};

}  // namespace kiloton::gc
