#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "driver/command_line.h"
#include "driver/error.h"
#include "driver/exports.h"
#include "driver/real_globals.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

Options parse(std::string_view line) { return parse_command_line(split(line)).options; }

TEST(CommandLine, GivesMltonItsOwnFlagsAndTheSharedOnesInOrder) {
  const Options options = parse("-inline 9 -output x -align 4 -target-llvm-opt-opt linux -O1 a.mlb -codegen c b.c");
  EXPECT_EQ(options.mlton_flags, split("-inline 9 -align 4 -target-llvm-opt-opt linux -O1"));
  EXPECT_THAT(options.unrecognised_flags, ElementsAre("-inline", "-target-llvm-opt-opt"));
  EXPECT_EQ(options.program, "a.mlb");
  EXPECT_THAT(options.linked_files, ElementsAre("b.c"));
  EXPECT_EQ(options.alignment, 4u);
  EXPECT_FALSE(uses_native_codegen(options));
}

TEST(CommandLine, SplitsToolOptionsUnlessQuoted) {
  const Options options =
      parse_command_line({"-link-opt", " -la\t-lb ", "-target-link-opt-quote", "AMD64", "-L a"}).options;
  ASSERT_EQ(options.link_options.size(), 3u);
  EXPECT_EQ(options.link_options[1].word, "-lb");
  EXPECT_EQ(options.link_options[2].word, "-L a");
  EXPECT_EQ(options.link_options[2].only_for, "amd64");
}

TEST(CommandLine, TakesJobsAsMakeDoes) { EXPECT_EQ(parse("-j37 a.sml").jobs, 37u); }

TEST(CommandLine, AnUnknownFlagDoesNotSwallowAKnownOne) {
  EXPECT_THAT([] { parse("-O2 -output a a.sml"); }, ThrowsMessage<Error>(HasSubstr("unknown flag -O2")));
}

TEST(CommandLine, AValueIsNeverTakenForAFlag) {
  EXPECT_EQ(parse_command_line({"-cc-opt", "-help"}).request, CommandLine::Request::Build);
  EXPECT_EQ(parse_command_line({"a.sml", "--help"}).request, CommandLine::Request::Help);
}

TEST(CommandLine, ExceptionHistoryNeedsSourceNamesButIsNoProfile) {
  const Options options = parse_command_line({"-const", "Exn.keepHistory  true"}).options;
  EXPECT_TRUE(options.has_source_names);
  EXPECT_EQ(options.profile_kind, KT_PROFILE_NONE);
}

TEST(Options, OutputsAreNamedAsMltonNamesThem) {
  EXPECT_EQ(product_file(parse("d.1/weak.2.sml")), "d.1/weak.2");
  EXPECT_EQ(product_file(parse("p.0.c p.1.c")), "p");
  EXPECT_EQ(product_file(parse("-format library libm.mlb")), "libm.so");
  EXPECT_EQ(product_file(parse("-format libarchive m.sml")), "m.a");
  EXPECT_EQ(library_name(parse("-format library d/libmy-lib.mlb")), "my_lib");
  EXPECT_EQ(library_name(parse("-output libother.so a.mlb")), "other");
}

TEST(Options, Arm64GoesThroughC) {
  EXPECT_FALSE(uses_native_codegen(parse("-target aarch64-linux-gnu")));
  EXPECT_THROW(uses_native_codegen(parse("-target aarch64-linux-gnu -codegen native")), Error);
}

TEST(Exports, IdsCountFunctionsOnly) {
  const std::string text = define_exports(
      "#define MLLIB_PUBLIC(x) x\r\nMLLIB_PUBLIC(void m_open(int argc, const char** argv);)\r\n"
      "MLLIB_PUBLIC(void m_close();)\r\nMLLIB_PRIVATE(void door_open ();)\r\nMLLIB_PUBLIC(Word8 g (Int8 x0);)\r\n",
      "m.h");
  EXPECT_THAT(text, HasSubstr("(\"hidden\"))) void door_open(void) {\n  int id = 0;"));
  EXPECT_THAT(text, HasSubstr("(\"default\"))) unsigned char g(signed char x1) {\n  int id = 1;"));
  EXPECT_THAT(text, Not(HasSubstr("m_open")));
}

TEST(Exports, ANameCannotBecomeCode) {
  EXPECT_THAT([] { define_exports("#define MLLIB_PUBLIC(x) x\nMLLIB_PUBLIC(void f{} ();)", "m.h"); },
              ThrowsMessage<Error>(HasSubstr("'f{}' is not a C identifier")));
}

TEST(RealGlobals, AreReadAtTheirOwnPrecision) {
  // The first lies just above a tie between two singles, and exactly on it once rounded to a double.
  const std::string text =
      "\nPRIVATE Real32 globalReal32[2] = {(Real32)(1.00000005960464477539062500001), (Real32)(-0.0)};"
      "\nPRIVATE Real64 globalReal64[2] = {(Real64)(-INFINITY), (Real64)(0.5E-323)};\n";
  EXPECT_THAT(read_real_globals(text, 32), ElementsAre(0x3F800001, 0x80000000));
  EXPECT_THAT(read_real_globals(text, 64), ElementsAre(0xFFF0000000000000, 1));
  EXPECT_THAT(read_real_globals("PRIVATE extern Real64 globalReal64[]; {}", 64), IsEmpty());
}

TEST(Text, ShownCommandsCanBePasted) { EXPECT_EQ(shell_text({"cc", "", "it's", "-o"}), R"(cc '' 'it'\''s' -o)"); }

}  // namespace
}  // namespace kiloton::driver
