#pragma once

#include <cstddef>
#include <cstdint>

namespace kiloton::gc {

// A number with commas between its thousands, whatever the locale.
class Grouped {
 public:
  explicit Grouped(uint64_t value) {
    for (int digits = 0; digits == 0 || value != 0; ++digits, value /= 10) {
      if (digits != 0 && digits % 3 == 0) buffer_[--first_] = ',';
      buffer_[--first_] = static_cast<char>('0' + value % 10);
    }
  }
  [[nodiscard]] const char* text() const { return buffer_ + first_; }

 private:
  char buffer_[28] = {};
  size_t first_ = sizeof buffer_ - 1;
};

}  // namespace kiloton::gc
