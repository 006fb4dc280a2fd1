#include "machine/error.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string_view>

namespace kiloton::machine {
namespace {

/// Lines can be megabytes long, so only this much is shown on each side of the caret.
constexpr std::size_t kContext = 100;

/// The text from byte `skip` of a line onwards, perhaps running into later lines.
std::string text_at(const Source& source, std::uint32_t line, std::size_t skip) {
  if (source.text) {
    std::size_t start = 0;
    while (--line > 0 && start < source.text->size()) {
      start = std::min(source.text->find('\n', start), source.text->size()) + 1;
    }
    return source.text->substr(std::min(start + skip, source.text->size()), 2 * kContext);
  }
  struct stat status {};
  if (stat(source.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};  // a pipe cannot be read twice
  std::ifstream file(source.path, std::ios::binary);
  while (--line > 0 && file) file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  file.ignore(static_cast<std::streamsize>(skip));
  std::string text(2 * kContext, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  return text;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// Keeps a terminal from obeying what a damaged file holds.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }, '?');
  return text;
}

std::string excerpt(const Source& source, Position position) {
  const std::size_t before = std::min<std::size_t>(position.column - 1, kContext);
  std::string line = text_at(source, position.line, position.column - 1 - before);
  line.erase(std::min(line.find_first_of("\r\n"), line.size()));
  if (line.empty()) return {};
  std::string margin;
  for (const char byte : std::string_view(line).substr(0, before)) {
    if (!continues_character(byte)) margin += byte == '\t' ? '\t' : ' ';
  }
  return fmt::format("\n{}\n{}^", printable(line), margin);
}

std::string describe(const Source& source, Position position, const std::string& cause) {
  if (position.line == 0) return fmt::format("{}: error: {}", source.path, printable(cause));
  return fmt::format("{}:{}:{}: error: {}{}", source.path, position.line, position.column, printable(cause),
                     excerpt(source, position));
}

}  // namespace

Error::Error(const Source& source, Position position, const std::string& cause)
    : std::runtime_error(describe(source, position, cause)), position_(position) {}

Error::Error(const Error& error, const std::string& note)
    : std::runtime_error(fmt::format("{}\nnote: {}", error.what(), printable(note))), position_(error.position_) {}

}  // namespace kiloton::machine
