#include "machine/input.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "machine/limits.h"
#include "machine/read.h"

namespace kiloton::machine {

Input::Input(const Source& source)
    : source_(source), file_(source.text ? nullptr : std::fopen(source.path.c_str(), "rbe"), std::fclose) {
  if (!source.text && !file_) throw Error(source, {}, std::string("cannot open the file: ") + std::strerror(errno));
}

std::size_t Input::read(char* buffer, std::size_t capacity) {
  const std::size_t count =
      file_ ? std::fread(buffer, 1, capacity, file_.get()) : source_.text->copy(buffer, capacity, offset_);
  if (file_ && std::ferror(file_.get()) != 0) {
    throw Error(source_, {}, std::string("cannot read the file: ") + std::strerror(errno));
  }
  offset_ += count;
  return count;
}

std::optional<std::size_t> Input::size() const {
  if (!file_) return source_.text->size();
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

std::size_t inspect_start(const Source& source, std::string_view start) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::size_t kSample = 512;
  const std::size_t mark = start.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (start.size() == mark) throw Error(source, {}, "the file is empty");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error(source, {}, "the file is in UTF-16; save it as UTF-8");
  }
  if (start.substr(0, kSample).find('\0') != std::string_view::npos) {
    throw Error(source, {}, "the file is binary, not text");
  }
  return mark;
}

Source load_text(const Source& source) {
  constexpr std::size_t kPiece = 1U << 16U;
  Input input(source);
  const auto require_small = [&](std::size_t size) {
    if (size > kMaxTextBytes) throw Error(source, {}, fmt::format("the file is larger than {} bytes", kMaxTextBytes));
  };
  require_small(input.size().value_or(0));
  std::string text;
  std::string piece(kPiece, '\0');
  std::size_t count = input.read(piece.data(), kPiece);
  std::size_t start = inspect_start(source, {piece.data(), count});
  text.reserve(input.size().value_or(0));
  for (char previous = '\0'; count != 0; count = input.read(piece.data(), kPiece)) {
    for (const char c : std::string_view(piece.data(), count).substr(std::exchange(start, 0))) {
      if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
      previous = c;
    }
    require_small(text.size());
  }
  return {source.path, std::make_shared<const std::string>(std::move(text))};
}

}  // namespace kiloton::machine
