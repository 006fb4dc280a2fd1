#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>

#include "machine/check.h"
#include "machine/read.h"

namespace kiloton::machine {

inline Source in_memory(std::string path, std::string text) {
  return {std::move(path), std::make_shared<const std::string>(std::move(text))};
}

/// A small dump with one of each of MLton's idioms.
inline std::string sample_dump() { return *load_text({KILOTON_SOURCE_DIR "/tests/machine-ir/sample.machine"}).text; }

inline Program checked(Program program) {
  check(program);
  return program;
}

inline Program from_dump(std::string text) { return checked(read_dump(in_memory("in.machine", std::move(text)))); }
inline Program from_mir(std::string text) { return checked(read_mir(in_memory("in.mir", std::move(text)))); }

template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline std::string dump_error(const std::string& text) {
  return error_of([&] { from_dump(text); });
}

inline std::string mir_error(const std::string& text) {
  return error_of([&] { from_mir(text); });
}

/// Replaces every occurrence, of which there must be one at least.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

inline std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace kiloton::machine
