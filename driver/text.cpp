#include "driver/text.h"

#include <algorithm>
#include <cctype>

namespace kiloton::driver {

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  for (std::size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != text.npos;) {
    words.emplace_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
    begin += words.back().size();
  }
  return words;
}

std::string lowercase(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string shell_text(const std::vector<std::string>& command) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : command) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    text += '\'';
  }
  return text;
}

}  // namespace kiloton::driver
