#include "runtime/options.h"

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace kiloton::runtime {
namespace {

using List = std::vector<const char*>;

std::vector<std::string> left_for_program(const List& built_in, const List& arguments) {
  const Words left = parse_options(built_in, arguments).program_arguments;
  return {left.begin(), left.end()};
}

TEST(Options, CommandLineOverridesBuiltInWords) {
  const List arguments = {"@MLton", "max-heap", "1.5G", "--", "@MLton", "gc-stress", "7", "load-world", "w", "--"};
  const Options options = parse_options(List{"max-heap", "2k", "nursery", "64K", "gc-verify"}, arguments);
  EXPECT_EQ(options.heap.max_heap, size_t{3} << 29);
  EXPECT_EQ(options.heap.nursery, 65536U);
  EXPECT_EQ(options.heap.stress, 7U);
  EXPECT_TRUE(options.heap.verify);
  EXPECT_STREQ(options.world, "w");
}

TEST(Options, OnlyLeadingGroupsAreRead) {
  using Strings = std::vector<std::string>;
  EXPECT_EQ(left_for_program({}, {"@MLton", "--", "x", "@MLton", "--"}), (Strings{"x", "@MLton", "--"}));
  EXPECT_EQ(left_for_program({}, {"@MLton", "stop", "--", "@MLton", "x"}), (Strings{"@MLton", "x"}));
  EXPECT_EQ(left_for_program({"stop"}, {"@MLton", "x"}), (Strings{"@MLton", "x"}));
}

TEST(Options, ShowSourcesNeedsNoClosingDashes) {
  EXPECT_TRUE(parse_options({}, List{"@MLton", "show-sources"}).show_sources);
}

TEST(OptionsDeathTest, BadWordsAreNamed) {
  const std::vector<std::pair<List, const char*>> cases = {
      {{"gc-summary"}, "Missing -- at end"},
      {{"fast", "--"}, "Strange @MLton arg: fast"},
      {{"max-heap", "--"}, "max-heap missing argument"},
      {{"max-heap", "100", "--"}, "memory amount: 100"},
      {{"max-heap", "1mb", "--"}, "memory amount: 1mb"},
      {{"max-heap", "-1m", "--"}, "memory amount: -1m"},
      {{"max-heap", "1e30g", "--"}, "memory amount: 1e30g"},
      {{"max-heap", "1m", "fixed-heap", "1m", "--"}, "both fixed-heap and max-heap"},
      {{"ram-slop", "nan", "--"}, "float: nan"},
      {{"hash-cons", "2", "--"}, "between 0.0 and 1.0"},
      {{"grow-ratio", "1", "--"}, "greater than 1.0"},
      {{"copy-ratio", "9", "--"}, "copy-ratio <= live-ratio"},
      {{"gc-stress", "0", "--"}, "positive integer"},
      {{"use-mmap", "yes", "--"}, "bool: yes"},
      {{"gc-summary-file", "/", "--"}, "gc-summary-file / .Is a directory"},
      {{"no-load-world", "load-world", "w", "--"}, "May not load world"},
  };
  for (auto [arguments, message] : cases) {
    arguments.insert(arguments.begin(), "@MLton");
    EXPECT_EXIT(parse_options({}, arguments), testing::ExitedWithCode(1), message);
  }
}

}  // namespace
}  // namespace kiloton::runtime
