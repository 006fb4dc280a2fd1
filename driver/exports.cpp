// The lines that matter in the header look like these. Functions come in the order of their ids.
//
//   MLLIB_PUBLIC(Word16 f (Int8 x0, Real64 x1);)
//   MLLIB_PRIVATE(extern Real64 y;)
//   MLLIB_PUBLIC(void name_open(int argc, const char** argv);)   no space before the parenthesis: not an export

#include "driver/exports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "driver/error.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

// No header is included, since an export may share its name with something in one.
constexpr std::pair<std::string_view, std::string_view> kCTypes[] = {
    {"Int8", "signed char"},    {"Int16", "short"},           {"Int32", "int"},       {"Int64", "long long"},
    {"Word8", "unsigned char"}, {"Word16", "unsigned short"}, {"Word32", "unsigned"}, {"Word64", "unsigned long long"},
    {"Real32", "float"},        {"Real64", "double"},         {"CPointer", "void*"},  {"Objptr", "void*"},
    {"void", "void"},
};

constexpr std::string_view kPublic = R"(__attribute__((visibility("default"))))";
constexpr std::string_view kPrivate = R"(__attribute__((visibility("hidden"))))";

std::string_view c_type(std::string_view name) {
  for (const auto& [ml, c] : kCTypes) {
    if (ml == name) return c;
  }
  throw Error(fmt::format("'{}' is not a type of the foreign function interface", name));
}

const std::string& c_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '$'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) || !std::ranges::all_of(name, is_allowed)) {
    throw Error(fmt::format("'{}' is not a C identifier", name));
  }
  return name;
}

/// `words` are the result type, the name, then a type and a name for each parameter.
std::string define_stub(std::string_view visibility, const std::vector<std::string>& words, std::size_t id) {
  if (words.size() < 2 || words.size() % 2 != 0) throw Error("this is not a declaration as MLton writes them");
  std::string parameters;
  std::string operands = "&id";
  for (std::size_t i = 1; i < words.size() / 2; ++i) {
    parameters += fmt::format("{}{} x{}", i > 1 ? ", " : "", c_type(words[2 * i]), i);
    operands += fmt::format(", &x{}", i);
  }
  const std::string_view result = c_type(words[0]);
  const bool returns = result != "void";
  std::string text = fmt::format("\n{} {} {}({}) {{\n  int id = {};\n", visibility, result, c_identifier(words[1]),
                                 parameters.empty() ? "void" : parameters, id);
  if (returns) text += fmt::format("  {} result;\n", result);
  text += fmt::format("  void* operands[] = {{{}{}}};\n", operands, returns ? ", &result" : "");
  return text + "  kt_call_from_c(operands);\n" + (returns ? "  return result;\n" : "") + "}\n";
}

}  // namespace

std::string define_exports(std::string_view header, const std::string& path) {
  if (header.find("#define MLLIB_PUBLIC") == header.npos) {
    throw Error(fmt::format("{} is not a header written by -export-header", path));
  }
  std::string text;
  std::size_t functions = 0;
  for (const std::string& line : split(header, "\r\n")) {
    const bool is_public = line.starts_with("MLLIB_PUBLIC(");
    if (!is_public && !line.starts_with("MLLIB_PRIVATE(")) continue;
    const std::string_view visibility = is_public ? kPublic : kPrivate;
    const std::vector<std::string> words = split(line.substr(line.find('(')), " \t(),;");
    try {
      if (words.size() == 3 && words[0] == "extern") {
        text += fmt::format("\n{} {} {} = 0;\n", visibility, c_type(words[1]), c_identifier(words[2]));
      } else if (line.find("_open(") == line.npos && line.find("_close(") == line.npos) {
        text += define_stub(visibility, words, functions++);
      }
    } catch (const Error& error) {
      throw Error(fmt::format("{}: in {}: {}", path, line, error.what()));
    }
  }
  return text.empty() ? text : fmt::format("{} void kt_call_from_c(void** operands);\n{}", kPrivate, text);
}

std::string define_library_entries(const std::string& name) {
  if (!name.empty() && std::isdigit(static_cast<unsigned char>(name[0])))
    throw Error(fmt::format("the library's name, '{}', is not a C identifier; give another with -libname", name));
  return fmt::format(
      "{0} void kt_open_library(int argc, char** argv);\n"
      "{0} void kt_close_library(void);\n\n"
      "{1} void {2}(int argc, const char** argv) {{ kt_open_library(argc, (char**)argv); }}\n"
      "{1} void {3}(void) {{ kt_close_library(); }}\n",
      kPrivate, kPublic, c_identifier(name + "_open"), c_identifier(name + "_close"));
}

}  // namespace kiloton::driver
