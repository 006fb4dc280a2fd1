#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "machine/builder.h"
#include "machine/print.h"
#include "tests/unit/machine/support.h"

namespace kiloton::machine {
namespace {

using testing::HasSubstr;

constexpr std::string_view kDeclarations = R"(
object Pair(first: w32, second: mut Pair)
sequence Words(mut w64)
import abs(signed w32) -> signed w32 pure
func twice(x: w64) -> w64 noraise {
  return x
}
)";

std::string in_main(std::string_view body) {
  return "func main() {\n" + std::string(body) + "\nreturn\n}" + std::string(kDeclarations);
}

struct Fault {
  const char* text;
  const char* message;  // starts with the line and column
};

// clang-format off
constexpr Fault kBodyFaults[] = {
    {"x = y", "2:5: error: y has not been assigned or given a type"},
    {"x = y: w64", "2:5: error: y may be read before it is defined"},
    {"if 1 then a else b\na:\nx = 1\nb:\ny = x", "6:5: error: x may be read before it is defined"},
    {"$0: w64 = 1\nl:\ny = $0\n$4: w32 = 2\nif 1 then l else m\nm:", "4:5: error: $0 is read after $4 has overwritten"},
    {"p = new Pair(1, 1)\nl:\np: Words = p: Words", "4:12: error: expected Words for p, found Pair"},
    {"$0: w64 = 1\nccall abs(1)\n$4: w32 = ccall abs(1)\nccall abs(1)\ny = $0", "6:5: error: $0 is read after $4 has overwritten"},
    {"if 1 then a else b\na:\ncall twice(1) then k catch b2\ncont k(x: w64):\nreturn\nhandler b2():\nb:\nccall abs(1)\ny = x", "10:5: error: x may be read before it is defined"},
    {"return\nl live ($0: w64, $4: w32):", "3:1: error: $4 overlaps $0"},
    {"x = 1\nl live ():\ny = x", "4:5: error: x is not defined in block l, nor in its live list"},
    {"$0 = new Pair(1, 1)\ncall twice(1) then k\ncont k(r: w64) live ($0) frame 16 ():", "4:1: error: expected the frame to list the live pointers, at (0)"},
    {"x: w8 = 256", "2:9: error: 256 is not a value of type w8"},
    {"x: w8 = -129", "2:9: error: -129 is not a value of type w8"},
    {"x = 1e999", "2:5: error: 1e999 is not a value of type r64"},
    {"x: w65 = 1", "2:4: error: a type is wider than 64 bits"},
    {"x: Pear = 1", "2:4: error: there is no type named Pear"},
    {"x: w8 | Pair = 1", "2:4: error: only pointers to objects can be joined"},
    {"x = 1 2", "2:7: error: expected the end of the line, found `2`"},
    {"x = 1 + 2", "2:7: error: unexpected character `+`"},
    {"x = \xE2\x80\x9Chi", "2:5: error: unexpected byte 0xe2"},
    {"x = \"a\\q\"", "2:7: error: unknown escape"},
    {"x = \"a", "2:5: error: this string does not end on its line"},
    {"x = Word64_add(1, 2", "2:15: error: this `(` is never closed"},
    {"retrun x", "2:1: error: expected a statement or a transfer, found `retrun`"},
    {"x = twice(1)", "2:5: error: there is no primitive twice; a function needs `call`"},
    {"Word64_add(1, 2)", "2:1: error: expected 1 result for Word64_add, found 0"},
    {"x, y = call twice(1)", "2:1: error: expected 1 result for twice, found 2"},
    {"x = Word64_mul(1, 2)", "2:5: error: there is no primitive Word64_mul; write WordS64_mul or WordU64_mul"},
    {"x = Word64_add(Word64_neg(1), 2)", "2:16: error: an operand cannot be a call or a primitive"},
    {"x = call abs(1)", "2:10: error: abs is imported; use `ccall`"},
    {"x = ccall twice(1)", "2:11: error: twice is not imported; use `call`"},
    {"# note", "2:1: error: a statement cannot start with `#`; a comment starts with `//`"},
    {"x = 1.", "2:5: error: a real needs a digit after its point"},
    {"x = call thrice(1)", "2:10: error: there is no function named thrice"},
    {"x = ccall abs(1.5)", "2:15: error: expected w32 for argument 1 of abs, found r64"},
    {"tail twice(1)\nl:", "2:1: error: expected 0 results for twice, found 1"},
    {"goto nowhere\nl:", "2:6: error: nowhere is not defined"},
    {"l:\nl:", "3:1: error: l is already defined, on line 2"},
    {"trap", "3:1: error: this follows a transfer, so it needs a label"},
    {"handler h():", "2:1: error: the block before h does not end in a transfer"},
    {"if 1:w64 then l else l\nl:", "2:1: error: expected w32 for a condition, found w64"},
    {"switch 1 {1 -> l, 1 -> l}\nl:", "2:1: error: case 1 is repeated"},
    {"p = new Pair(1)", "2:13: error: expected 2 values for Pair, found 1"},
    {"x = 1.5\np = new Pair(x, 1)", "3:14: error: expected w32 for the field of Pair at offset 0, found r64"},
    {"p = new Words [1, y: w64]", "2:19: error: y may be read before it is defined"},
    {"p = new Pair(1, _)", "2:1: error: expected 1 pointer for the new Pair, found 0"},
    {"p: Words = new Pair(1, 1)", "2:1: error: a new Pair cannot be assigned to a Words"},
    {"p = new Thread(0, 0, 1)", "2:1: error: only the runtime can make a Thread"},
    {"p = new Pair(1, 1)\np.first = 2", "3:1: error: the field of Pair at offset 0 is not mutable"},
    {"p = new Pair(1, 1)\nx = p.third", "3:7: error: Pair has no field third"},
    {"p = new Words length 2\np.length = 3", "3:1: error: the length of a sequence cannot be changed"},
    {"p = new Words length 2\np.header = 11", "3:1: error: a new header must be that of a type of sequence with elements of the same size"},
    {"p = new Words length 2\nSequence_copy(p, 0, \"ab\", 0, 1)", "3:1: error: expected a sequence with the target's elements"},
    {"p = \"abc\"\np.header = 11", "3:1: error: the header of String cannot be changed"},
    {"x = state.frontier", "2:5: error: state.frontier may appear only in MLton's forms"},
    {"x = &`a b`", "2:5: error: `a b` cannot be the name of a C symbol"},
    {"x = &kt_state", "2:5: error: `kt_state` cannot be imported"},
    {"asm \"inc %1\" (reg 1)", "2:1: error: in assembly text, % must be followed"},
    {"asm \"\" (mem 1)", "2:13: error: expected cptr for a memory operand"},
    {"x = 1\nasm \"\" (imm x)", "3:13: error: expected a constant word for an immediate operand"},
    {"if 1 then a else b\na:\nraise 1\nb:\nraise 1.0\nc:", "6:1: error: this raise and the one on line 4 may meet one handler"},
};

constexpr Fault kFileFaults[] = {
    {"", " error: the file is empty"},
    {"// nothing\n", " error: the file has no declarations"},
    {"(* MLton 20241230 *)", " error: this is a dump from MLton"},
    {"val x = 1", "1:1: error: expected a declaration"},
    {"object A()", " error: the program has no function named main"},
    {"object A()\nobject A()", "2:8: error: there is already a type named A"},
    {"object w8()", "1:8: error: expected a name that is not built in"},
    {"object A(A, w8)", "1:1: error: the pointer fields of A must come last"},
    {"object A(x: w8, x: w8)", "1:17: error: there is already a field"},
    {"type T = [w8, String]", "1:1: error: a packed type holds words, bits and reals"},
    {"static s = String length 2000000000", "1:1: error: the object takes more than 1073741824 bytes"},
    {"func main() {\n  return", "1:13: error: this `{` is never closed; is the file cut short?"},
    {"func main() {\n}", "2:1: error: the function must end in a transfer"},
    {"func main() -> r64 {\nreturn 1\n}", "1:1: error: the main function can return only a w32"},
    {"func f(x: w8, x: w8) {\nreturn\n}\nfunc main() {\nreturn\n}", "1:1: error: x is listed twice"},
    {"global g = 1\nfunc main() {\nx = g\nreturn\n}", "3:5: error: g is not a variable; write `@g`"},
    {"global a = @b\nglobal b = 1", "1:13: error: b is a global, so it cannot be a first value"},
    {"import __builtin_clz(w64) -> w32\nfunc main() {\nccall __builtin_clz(1)\nreturn\n}", "3:1: error: __builtin_clz takes one w32 and gives a word"},
    {"import f(", "1:9: error: this `(` is never closed"},
    {"global g =", "1:11: error: the file is cut short: expected an operand"},
};
// clang-format on

TEST(Mir, PointsAtFaultsInCode) {
  EXPECT_EQ(mir_error(in_main("")), "no error");
  for (const Fault& fault : kBodyFaults)
    EXPECT_THAT(mir_error(in_main(fault.text)), HasSubstr(std::string("in.mir:") + fault.message));
}

TEST(Mir, PointsAtFaultsInDeclarations) {
  for (const Fault& fault : kFileFaults)
    EXPECT_THAT(mir_error(fault.text), HasSubstr(std::string("in.mir:") + fault.message));
}

TEST(Mir, PutsTheCaretUnderTabsAndWideCharacters) {
  EXPECT_EQ(mir_error(in_main("\t`\xC3\xA9` = ?")),
            "in.mir:2:9: error: unexpected character `?`\n\t`\xC3\xA9` = ?\n\t      ^");
}

TEST(Mir, RefusesInputPastItsLimits) {
  EXPECT_THAT(mir_error(in_main("x = " + repeated("(", 100000))), HasSubstr("nested more than 128 deep"));
  EXPECT_THAT(mir_error(in_main("x = 1" + repeated(" as w64", 100000))), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(mir_error(in_main(repeated("x", 5000) + " = 1")), HasSubstr("longer than 4096 bytes"));
  EXPECT_THAT(mir_error(in_main("call twice(" + repeated("1, ", 5000) + ")")), HasSubstr("more than 4096 arguments"));
  // What follows each list is an error too, which a reader that went on would report.
  EXPECT_THAT(mir_error("func f(" + repeated("a: w8, ", 5000) + "1)"), HasSubstr("more than 4096 parameters"));
  EXPECT_THAT(mir_error("import f(" + repeated("w8, ", 5000) + "1)"), HasSubstr("more than 4096 parameters"));
  EXPECT_THAT(mir_error("func f() -> " + repeated("w8, ", 5000) + "1"), HasSubstr("more than 4096 results"));
  EXPECT_THAT(mir_error(in_main("asm \"\" (" + repeated("imm 1, ", 5000) + "1)")),
              HasSubstr("more than 4096 arguments"));
  EXPECT_THAT(mir_error(repeated("object A()\n", 1U << 19U)), HasSubstr("more than 524288 object types"));
  EXPECT_THAT(mir_error("object A(" + repeated("w64, ", 140000) + ")"), HasSubstr("more than 1048576 bytes"));
}

TEST(Mir, IsTheSameHoweverItIsSaved) {
  const std::string clean = in_main("  x = \"a b\"\n  y = call twice(x.length)");
  for (const std::string& text :
       {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + clean, replaced(clean, "  ", "\t"),
        clean.substr(0, clean.size() - 1), replaced(clean, "\n", " // caf\xC3\xA9 \"\n\n") + "// end"}) {
    EXPECT_EQ(print_mir(from_mir(text)), print_mir(from_mir(clean)));
  }
}

TEST(Mir, ReadsBackWhatItPrints) {
  const std::string text = print_mir(from_dump(sample_dump()));
  EXPECT_EQ(print_mir(from_mir(text)), text);
}

TEST(Mir, MapsTheFormsOf2018OntoTodays) {
  const std::string old_forms = in_main(R"(
      noop
      profile MLtonProfile0
      contents(w64, state.frontier) = 19
      q = CPointer_add(state.frontier, 8)
      p = q as Pair
      state.frontier = CPointer_add(state.frontier, 24)
      contents(w32, p) = 7
      p.second = 1
      n = arith WordS32_negCheck(p.first) overflow a success b
    a:
    b:)");
  const std::string todays = in_main(R"(
      p = new Pair(7, 1)
      t'0 = WordS32_negCheckP(p.first)
      n = Word32_neg(p.first)
      if t'0 then a else b
    a:
    b:)");
  EXPECT_EQ(print_mir(from_mir(old_forms)), print_mir(from_mir(todays)));
}

TEST(Mir, MakesIntInfsSmallWhereTheyFit) {
  const std::string text =
      print_mir(from_mir(in_main("") + "global a = intinf -4611686018427387904\nglobal b = intinf 4611686018427387904\n"
                                       "global c = intinf -18446744073709551617"));
  EXPECT_THAT(text, HasSubstr("global a: Word64Vector = -9223372036854775807 as Word64Vector"));
  EXPECT_THAT(text, HasSubstr("static integer = Word64Vector[0, 4611686018427387904]"));
  EXPECT_THAT(text, HasSubstr("static integer_2 = Word64Vector[1, 1, 1]"));
}

RC_GTEST_PROP(Mir, KeepsAnyNameAndAnyConstant, (const std::string& random, std::uint64_t bits)) {
  const std::string name = *rc::gen::elementOf(
      std::vector<std::string>{random, random, "call", "w8", "t0", "length", "live", "_", "", "then", "func"});
  const TypeId type = *rc::gen::inRange<TypeId>(kWord8, kCPointer + 1);
  Builder builder;
  const ObjectTypeId object = builder.declare_object(name);
  const TypeId either = builder.pointer_to({object, kString});
  builder.define_object(object, {{type}, {either}});
  const OperandId value = builder.constant(type, bits);
  builder.global(name, type, value);
  builder.program().main = builder.function(name, {}, {});
  builder.start(builder.program().main);
  builder.start(builder.block(name));
  builder.allocate(builder.variable(name, either), object,
                   builder.inits(object, {value, builder.string(random, name)}));
  builder.return_values({});
  const Program built = checked(builder.finish());

  const Program read = from_mir(print_mir(built));
  RC_ASSERT(print_mir(read) == print_mir(built));
  RC_ASSERT(read.statics[0].bytes == random);
  RC_ASSERT(read.blocks[read.main].name == name);
  RC_ASSERT(read.operands[read.globals[0].initial] == built.operands[value]);
}

TEST(Builder, LaysFieldsOutAndKeepsNamesApart) {
  Builder builder;
  const ObjectTypeId first = builder.declare_object("A");
  const ObjectTypeId second = builder.declare_object("A", ObjectType::Kind::Sequence);
  builder.define_object(first, {{kWord8}, {kWord32}, {kWord16, true}});
  builder.define_object(second, {{kWord8}, {kWord32}, {kWord16}});
  const std::vector<ObjectType>& types = builder.program().object_types;
  EXPECT_EQ(types[first].fields[2].offset, 8U);
  EXPECT_EQ(types[first].bytes, 16U);
  EXPECT_TRUE(types[first].has_identity);
  EXPECT_EQ(types[second].bytes, 12U);
  EXPECT_EQ(types[second].name, "A_2");
}

TEST(Builder, WantsADestinationForAMove) {
  Builder builder;
  builder.start(builder.function("main", {}, {}));
  EXPECT_THAT(error_of([&] { builder.move(kNone, builder.constant(kWord32, 1)); }), HasSubstr("needs a destination"));
}

TEST(Builder, RefusesWhatIsUnfinishedOrStraysBetweenFunctions) {
  Builder builder;
  const BlockId main = builder.function("main", {}, {});
  const BlockId other = builder.function("other", {}, {});
  builder.start(main);
  EXPECT_THAT(error_of([&] { builder.apply("Word64_plus", {}); }), HasSubstr("there is no primitive Word64_plus"));
  const BlockId inner = builder.block("inner");
  builder.start(inner);
  EXPECT_THAT(error_of([&] { builder.finish(); }), HasSubstr("block inner does not end in a transfer"));
  builder.trap();
  EXPECT_THAT(error_of([&] { builder.finish(); }), HasSubstr("other is not defined"));
  builder.start(other);
  builder.jump(inner);
  EXPECT_THAT(error_of([&] { check(builder.finish()); }), HasSubstr("inner is in another function"));
}

TEST(Definitions, TheFaultIsFoundAmongManyVariablesThatAreTracedTogether) {
  constexpr int kVariables = 150;
  for (const int faulty : {0, 63, 64, 100}) {
    std::string always;
    std::string reads;
    for (int i = 0; i < kVariables; ++i) {
      always += fmt::format("{}{} = 1\n", i == faulty ? "other" : "v", i);
      reads += fmt::format("y = v{}\n", i);
    }
    const std::string text = in_main(fmt::format("{}if 1 then a else b\na:\nv{} = 1\nb:\n{}", always, faulty, reads));
    EXPECT_THAT(error_of([&] { from_mir(text); }),
                HasSubstr(fmt::format(":{}:5: error: v{} may be read before", kVariables + 6 + faulty, faulty)));
  }
}

}  // namespace
}  // namespace kiloton::machine
