#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>

#include "machine/error.h"

namespace kiloton::machine {

/// The bytes of a Source, in order.
class Input {
 public:
  explicit Input(const Source& source);

  /// Fills `buffer`, unless the input ends first. Returns the number of bytes.
  std::size_t read(char* buffer, std::size_t capacity);
  /// Unknown for a pipe.
  std::optional<std::size_t> size() const;

 private:
  const Source& source_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t offset_ = 0;
};

/// Looks at the first bytes of a file, refuses one that is empty or not UTF-8 text, and returns the length of its
/// byte-order mark.
std::size_t inspect_start(const Source& source, std::string_view start);

}  // namespace kiloton::machine
