#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bit>

#include "machine/print.h"
#include "tests/unit/machine/support.h"

namespace kiloton::machine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string as_mir(const std::string& dump) { return print_mir(from_dump(dump)); }

TEST(Dump, FoldsIdiomsAndDecodesConstants) {
  const std::string text = as_mir(sample_dump());
  EXPECT_THAT(text, HasSubstr(R"(static I0 = "a\x1C\xC8\"(*\n")"));
  EXPECT_THAT(text, HasSubstr("static I2 = Real64Vector[-1.5]"));
  EXPECT_THAT(text, HasSubstr("global Gp0: opt_12 = @D0"));
  EXPECT_THAT(text, HasSubstr("p0:opt_9 = new opt_9($0, _, $8.0)"));
  EXPECT_THAT(text, HasSubstr("raised0:opt_9 = p0\n\traise raised0"));
  EXPECT_THAT(text, HasSubstr("else likely build_0"));
}

TEST(Dump, IsTheSameHoweverItIsSaved) {
  const std::string clean = sample_dump();
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean, replaced(clean, "  ", "\t"),
        clean.substr(0, clean.size() - 1), replaced(clean, "*)\n{", "*)\n(* caf\xC3\xA9: 1 *)\n{")}) {
    EXPECT_EQ(as_mir(text), as_mir(clean));
  }
}

// The padding moves the end of the reader's window through every kind of token.
RC_GTEST_PROP(Dump, IsTheSameAtAnyLayoutWidth, ()) {
  const std::string clean = sample_dump();
  const std::string gap = ",\n" + std::string(*rc::gen::resize(100, rc::gen::inRange(0, 6000)), ' ');
  RC_ASSERT(as_mir(replaced(clean, ", ", gap)) == as_mir(clean));
}

TEST(Dump, ReadsAStringLongerThanTheWindow) {
  const std::string added = R"(SequenceObject {init = ")" + repeated("\\200x", 200000) + R"(", tycon = opt_5})";
  const Program program = from_dump(replaced(sample_dump(), "tycon = opt_4})", "tycon = opt_4}, " + added + ")"));
  EXPECT_EQ(program.statics[3].bytes, repeated("\xC8x", 200000));
}

TEST(Dump, FindsFunctionsAcrossChunks) {
  const std::string moved =
      replaced(replaced(sample_dump(), "Chunk Chunk_1\n", ""), "give_0: {", "Chunk Chunk_1\ngive_0: {");
  EXPECT_EQ(as_mir(moved), as_mir(sample_dump()));
}

TEST(Dump, KeepsItsChunks) {
  const Program program = from_dump(sample_dump());
  ASSERT_EQ(program.chunks.size(), 2);
  EXPECT_EQ(program.chunks[1].name, "Chunk_1");
  EXPECT_EQ(program.chunks[1].blocks, program.functions[1].blocks);
}

TEST(Dump, WorksOutTheAlignment) {
  const std::string packed = replaced(replaced(replaced(sample_dump(), "\\200\\\"(*", ""), "HI(1, 40)", "HI(1, 36)"),
                                      "HI(2, 80)", "HI(2, 76)");
  EXPECT_EQ(from_dump(packed).alignment, 4U);
  EXPECT_EQ(from_dump(sample_dump()).alignment, 8U);
}

TEST(Dump, TakesTheStateLayoutFromMltonsConstants) {
  std::string constants;
  int offset = 2000;
  for (const char* name :
       {"frontier", "stackTop", "stackLimit", "atomicState", "limitPlusSlop", "signalsInfo.signalIsPending",
        "sourceMaps.curSourceSeqIndex", "generationalMaps.cardMapAbsolute"}) {
    constants += std::string("offset::gcState.") + name + " = " + std::to_string(++offset) + "\n";
  }
  EXPECT_THAT(error_of([&] { return StateLayout(constants); }), HasSubstr("no offset for gcState.limit"));
  constants += "offset::gcState.limit = 8\noffset::gcState.exnStack = 32\noffset::gcState.stackBottom = 1544\n";
  const Source moved = in_memory("in", replaced(sample_dump(), "936", "2008"));
  EXPECT_EQ(print_mir(read_dump(moved, {StateLayout(constants)})), as_mir(sample_dump()));
}

TEST(Dump, AsksForRealGlobalsThatNothingAssigns) {
  const std::string text =
      replaced(sample_dump(), "TR64(0): Real64 =", "TR32(0): Real32 = GR32(2): Real32 GR64(1): Real64 =");
  Program program = read_dump(in_memory("in", text));
  const std::vector<GlobalId> unknown = unknown_real_globals(program);
  ASSERT_EQ(unknown.size(), 1U);
  EXPECT_EQ(program.globals[unknown[0]].index, 2U);
  set_real_global(program, unknown[0], std::bit_cast<std::uint32_t>(0.25F));
  EXPECT_THAT(print_mir(checked(program)), HasSubstr("global Gf2: r32 = 0.25"));
}

TEST(Dump, SplitsSourceNamesThatHoldCommas) {
  for (const std::string separator : {", ", ",\n    ", ",\r\n "}) {
    const std::string maps = "SourceMaps:\n{sourceNames = (<unknown>" + separator + "g.<case (h, _)>\ta, b.sml: 3" +
                             separator + "f (x), a.sml 1.5),\n sourceSeqs = (), sources = ()}\nObjectTypes:";
    const Program program = read_dump(in_memory("in", replaced(sample_dump(), "ObjectTypes:", maps)));
    EXPECT_THAT(program.source_maps->names,
                ElementsAre("<unknown>", "g.<case (h, _)>\ta, b.sml: 3", "f (x), a.sml 1.5"));
  }
}

TEST(Dump, RestoresTouchesOnlyWhereWeaksAreMade) {
  const std::string touching = replaced(sample_dump(), "give_0: {kind = Jump, live = (",
                                        "give_0: {kind = Jump, live = (TP(0): Objptr (opt_9), ");
  EXPECT_THAT(as_mir(touching), Not(HasSubstr("MLton_touch")));
  EXPECT_THAT(as_mir(replaced(touching, "Posix_ProcEnv_getpid", "GC_weakNew")),
              HasSubstr("give_0:\n\tMLton_touch(p0)\n\treturn"));
}

TEST(Dump, NamesWhatIsWrongWithTheFile) {
  EXPECT_THAT(dump_error(replaced(sample_dump(), "20241230", "20210117")), HasSubstr("from MLton 20210117"));
  EXPECT_THAT(dump_error(replaced(replaced(sample_dump(), "20241230", "20290101"), "maxFrameSize", "largest")),
              HasSubstr("from MLton 20290101"));
  EXPECT_THAT(dump_error(""), HasSubstr("the file is empty"));
  EXPECT_THAT(dump_error(std::string("\177ELF\0\0", 6)), HasSubstr("the file is binary"));
  EXPECT_THAT(dump_error(std::string("\xFF\xFE(\0", 4)), HasSubstr("UTF-16"));
  EXPECT_THAT(dump_error("val () = print \"hi\"\n"), HasSubstr("not a dump of MLton's Machine IR"));
  EXPECT_THAT(dump_error("(* MLton 20241230 *)\nDatatypes:\n"), HasSubstr("is not Machine IR"));
  EXPECT_THAT(dump_error(replaced(sample_dump(), "4, 2): Word16", "4, 2)")), HasSubstr("-show-types false"));
  EXPECT_THAT(error_of([] { read_dump({"no such file"}); }), HasSubstr("cannot open the file: No such file"));
  EXPECT_THAT(error_of([] { read_dump({"."}); }), HasSubstr("Is a directory"));
}

TEST(Dump, SaysSoWhereverItIsCut) {
  const std::string whole = sample_dump();
  for (std::size_t size = 1; size + 1 < whole.size(); ++size) {
    ASSERT_THAT(dump_error(whole.substr(0, size)), HasSubstr("cut short")) << "after " << size << " bytes";
  }
}

TEST(Dump, RefusesInputPastItsLimits) {
  const auto with = [](const std::string& operand) {
    return dump_error(replaced(sample_dump(), "= 0x1:w8", "= " + operand));
  };
  EXPECT_THAT(with(repeated("Cast (", 100000)), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(with(repeated("x", 100000)), HasSubstr("longer than 4096 bytes"));
  EXPECT_THAT(with("TW8(4194304): Word8"), HasSubstr("a number from 0 to 4194303"));
  EXPECT_THAT(with("SW8(99999999999999999999999): Word8"), HasSubstr("a number from 0 to 131071"));
  EXPECT_THAT(with("Word8_add (" + repeated("0x1:w8, ", 5000)), HasSubstr("more than 4096 arguments"));
  EXPECT_THAT(with("0x100:w8"), HasSubstr("a constant that fits"));
}

}  // namespace
}  // namespace kiloton::machine
