// Runs each tests/passes/*.ssa. A file names its passes, gives a module, and then gives its functions afterwards:
//
//   ; passes: simplify dead-code
//   func $f() { ... }
//   ; expected:
//   func $f() { ... }
//
// With KILOTON_UPDATE_PASS_FILES set, the last part is rewritten where it differs, and the test still fails.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "ssa/parse.h"
#include "ssa/pipeline.h"
#include "ssa/print.h"
#include "ssa/verify.h"

namespace kiloton::ssa {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPassesMark = "; passes:";
constexpr std::string_view kExpectedMark = "; expected:\n";

fs::path folder() { return fs::path(KILOTON_SOURCE_DIR) / "tests" / "passes"; }

std::vector<std::string> file_stems() {
  std::vector<std::string> stems;
  for (const fs::path& file : fs::directory_iterator(folder())) {
    if (file.extension() == ".ssa") stems.push_back(file.stem());
  }
  std::sort(stems.begin(), stems.end());
  return stems;
}

/// Reading the text back renumbers the values, so the result does not show in what order a pass made them.
std::string functions_of(const Module& module) {
  const std::string text = print(parse(print(module)));
  return text.substr(text.find("\nfunc ") + 1);
}

class PassFile : public testing::TestWithParam<std::string> {};

TEST_P(PassFile, GivesTheExpectedCode) {
  const fs::path path = folder() / (GetParam() + ".ssa");
  const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const std::string input = text.substr(0, text.find(kExpectedMark));
  const std::string expected = text.substr(std::min(text.size(), input.size() + kExpectedMark.size()));
  ASSERT_TRUE(input.starts_with(kPassesMark)) << "the first line must start with " << kPassesMark;

  Module module = parse(input);
  verify(module);
  std::istringstream passes(input.substr(kPassesMark.size(), input.find('\n') - kPassesMark.size()));
  for (std::string pass; passes >> pass;) {
    run_pass(module, pass);
    ASSERT_NO_THROW(verify(module)) << "after " << pass;
  }

  const std::string found = functions_of(module);
  EXPECT_EQ(found, expected);
  if (found != expected && std::getenv("KILOTON_UPDATE_PASS_FILES") != nullptr) {
    std::ofstream(path) << input << kExpectedMark << found;
  }
}

std::string test_name(const testing::TestParamInfo<std::string>& file) {
  std::string name = file.param;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Passes, PassFile, testing::ValuesIn(file_stems()), test_name);

}  // namespace
}  // namespace kiloton::ssa
