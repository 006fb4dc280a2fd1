#pragma once

// Each of these throws an exception that names the file and the cause.

#include <cstdint>
#include <string>
#include <string_view>

namespace kiloton::driver {

void require_readable(const std::string& file);
std::string read_file(const std::string& file);
std::uint64_t hash_file(const std::string& file);
void write_file(const std::string& file, std::string_view text);

/// Checks that `publish` could write `file`, so that a long build does not end in that failure.
void require_writable(const std::string& file);
/// Copies a finished file to its place, which holds the old content or the new and never part of either.
void publish(const std::string& finished, const std::string& file);

}  // namespace kiloton::driver
