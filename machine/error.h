#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace kiloton::machine {

/// A place in a program's text, counted from 1 and in bytes. Zero means unknown.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// Where a program came from.
struct Source {
  std::string path;
  std::shared_ptr<const std::string> text = {};  // null if the file was not kept in memory
};

/// A fault in a program, found while reading or checking it. `what()` is the whole message for the user:
/// "file:line:column: error: cause", then the line with a caret if it can still be had. It has no final newline.
class Error : public std::runtime_error {
 public:
  Error(const Source& source, Position position, const std::string& cause);

  /// The same, with a further line.
  Error(const Error& error, const std::string& note);

  Position position() const { return position_; }

 private:
  Position position_;
};

}  // namespace kiloton::machine
