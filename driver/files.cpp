#include "driver/files.h"

#include <unistd.h>

#include <boost/container_hash/hash.hpp>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "driver/cleanup.h"

namespace kiloton::driver {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* verb, const std::string& file, int cause = errno) {
  throw std::system_error(cause, std::generic_category(), std::string("cannot ") + verb + " " + file);
}

template <typename Consume>
void read_in_pieces(const std::string& file, Consume consume) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream) fail("read", file);
  std::string piece(1 << 16, '\0');
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), stream.get())) {
    consume(std::string_view(piece.data(), size));
  }
  if (std::ferror(stream.get())) fail("read", file);
}

std::string parent_of(const std::string& file) {
  const fs::path parent = fs::path(file).parent_path();
  return parent.empty() ? "." : parent;
}

/// A device, a pipe or a name for an open descriptor, such as /dev/stdout, is added to and never replaced.
bool is_stream(const std::string& file) {
  std::error_code missing;
  if (!fs::exists(file, missing)) return false;
  for (fs::path link = file; fs::is_symlink(link); link = link.parent_path() / fs::read_symlink(link)) {
    if (fs::canonical(parent_of(link)).string().starts_with("/proc/")) return true;
  }
  return fs::is_other(file);
}

void write_in_mode(const std::string& file, std::string_view text, const char* mode) {
  std::FILE* stream = std::fopen(file.c_str(), mode);
  if (!stream) fail("write", file);
  const bool whole = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  if (std::fclose(stream) != 0 || !whole) fail("write", file);
}

}  // namespace

void require_readable(const std::string& file) {
  if (access(file.c_str(), R_OK) != 0) fail("read", file);
  if (fs::is_directory(file)) fail("read", file, EISDIR);
}

std::string read_file(const std::string& file) {
  std::string text;
  read_in_pieces(file, [&](std::string_view piece) { text += piece; });
  return text;
}

std::uint64_t hash_file(const std::string& file) {
  std::size_t hash = 0;
  read_in_pieces(file,
                 [&](std::string_view piece) { boost::hash_combine(hash, std::hash<std::string_view>()(piece)); });
  return hash;
}

void write_file(const std::string& file, std::string_view text) { write_in_mode(file, text, "wbe"); }

void require_writable(const std::string& file) {
  if (is_stream(file)) return;
  if (access((parent_of(file) + "/").c_str(), W_OK) != 0) fail("write", file);
  if (fs::is_directory(file)) fail("write", file, EISDIR);
}

void publish(const std::string& finished, const std::string& file) {
  if (is_stream(file)) return write_in_mode(file, read_file(finished), "abe");
  const Temporary neighbour = Temporary::file(parent_of(file), "");
  std::error_code failure;
  fs::copy_file(finished, neighbour.path(), fs::copy_options::overwrite_existing, failure);
  if (!failure) fs::rename(neighbour.path(), file, failure);
  if (failure) fail("write", file, failure.value());
}

}  // namespace kiloton::driver
