#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiloton::driver {

/// The non-empty runs of characters between separators.
std::vector<std::string> split(std::string_view text, std::string_view separators = " \t\r\n\v\f");

std::string lowercase(std::string text);

/// A command as a person would type it to a shell.
std::string shell_text(const std::vector<std::string>& command);

template <typename Range = std::initializer_list<std::string>>
void append(std::vector<std::string>& words, const Range& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace kiloton::driver
