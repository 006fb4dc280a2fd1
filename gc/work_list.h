// The two structures that drive tracing, made to live in registers for the length of one loop.
#pragma once

#include <span>

#include "gc/address.h"
#include "gc/buffer.h"

namespace kiloton::gc {

// Even a small object often reaches into a second cache line.
inline void prefetch_object(Address object) {
  prefetch(object - kWord);
  prefetch(object + 4 * kWord);
}

// A buffer used as a stack.
class WorkStack {
 public:
  explicit WorkStack(Buffer<Address>& buffer) : buffer_(buffer), top_(buffer.end()) {}
  WorkStack(const WorkStack&) = delete;
  WorkStack& operator=(const WorkStack&) = delete;
  ~WorkStack() { buffer_.set_end(top_); }

  [[nodiscard]] bool empty() const { return top_ == buffer_.begin(); }
  [[nodiscard]] size_t size() const { return top_ - buffer_.begin(); }
  [[nodiscard]] Address top() const { return top_[-1]; }
  [[nodiscard]] std::span<const Address> from(size_t index) const { return {buffer_.begin() + index, top_}; }
  Address pop() { return *--top_; }

  [[nodiscard]] bool has_room(size_t count) const {
    return count <= static_cast<size_t>(buffer_.capacity_end() - top_);
  }

  // Needs room either way. Whether a field holds a pointer is hard to predict, so this has no branch, and the
  // compiler may not make one. Returns how many it pushed.
  size_t push_if(bool condition, Address item) {
    size_t count = condition ? 1 : 0;
    asm("" : "+r"(count));
    *top_ = item;
    top_ += count;
    return count;
  }

  // Runs code that pushes on the buffer itself.
  template <typename Action>
  [[gnu::always_inline]] void with_buffer(Action&& action) {
    buffer_.set_end(top_);
    action();
    top_ = buffer_.end();
  }

 private:
  Buffer<Address>& buffer_;
  Address* top_;
};

// A short queue in which items wait for their prefetches, so that several cache misses overlap. Zero means no item.
class Delay {
 public:
  // Adds an item, and gives the oldest if the queue was full.
  Address exchange(Address item) {
    const Address oldest = count_ == kLength ? take() : 0;
    items_[(first_ + count_++) % kLength] = item;
    return oldest;
  }

  Address take() {
    if (count_ == 0) return 0;
    --count_;
    return items_[first_++ % kLength];
  }

 private:
  static constexpr size_t kLength = 64;

  size_t first_ = 0;
  size_t count_ = 0;
  Address items_[kLength];
};

}  // namespace kiloton::gc
