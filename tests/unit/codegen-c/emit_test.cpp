// Compiles one program that uses each of the emitter's conventions, and runs it on a mock runtime.

#include "codegen-c/emit.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "ssa/parse.h"
#include "ssa/verify.h"

namespace kiloton::codegen_c {
namespace {

constexpr std::string_view kProgram = R"(
symbol @fesetround external
symbol @printf external
object_type normal bytes=8
c_function @show impure (signed i64) -> none
c_function @collect suspending (i32, f64) -> f64
c_function @leave return_to_c () -> none
c_function @fesetround impure (i32) -> i32
c_function @printf impure (i64, f64) -> i32
data @table writable "\07\00\00\00????????%g \00\22??/", 4 = @table + 12
main $main

func $main() {
^entry:
  %box: ptr = allocate 0, 5 type=0 bytes=16
  call $sum 200000 -> ^summed
^summed(%sum: i64):
  call_c @show %sum -> ^rotate
^rotate:
  call $ping 1000001, 1, 2, 3, 4, 5:i8, 0.5:f32 -> ^rotated
^rotated(%half: f32, %a: i64, %b: i8):
  %wide: i64 = extend_u %b
  %digits: i64 = mul %a, 10
  %both: i64 = add %digits, %wide
  call_c @show %both -> ^dive
^dive:
  call $dive 50000 -> ^never, ^caught
^never:
  trap
^caught(%thrown: i64, %real: f64):
  call_c @show %thrown -> ^leave
^leave:
  call_c @leave -> ^loop_entry
^loop_entry:
  jump -> ^loop(0:i32, 1, 2)
^loop(%i: i32, %x: i64, %y: i64):
  %next: i32 = add %i, 1:i32
  switch %i, 0:i32, 1:i32, -1:i32, 5:i32, 2:i32 -> ^loop(%next, %y, %x), ^moving, ^stuck, ^done, ^staying, ^loop(%next, %y, %x)
^stuck:
  trap
^moving:
  call_c @collect 1:i32, %real -> ^moved
^moved(%kept: f64):
  %format: i64 = load [@table + 4] unknown
  call_c @printf %format, %kept -> ^moved_on
^moved_on:
  jump -> ^loop(%next, %x, %y)
^staying:
  call_c @collect 0:i32, 0:f64 -> ^stayed
^stayed:
  jump -> ^loop(%next, %x, %y)
^done:
  %contents: i64 = load [%box] immutable
  %swapped: i64 = sub %x, %y
  %total: i64 = mul %contents, %swapped
  call_c @show %total -> ^round
^round:
  %nearest: f64 = fdiv 1:f64, 10:f64
  call_c @fesetround {toward_zero}:i32 -> ^directed
^directed:
  %lower: f64 = fdiv 1:f64, 10:f64
  %n: i64 = bitcast %nearest
  %l: i64 = bitcast %lower
  %ulps: i64 = sub %n, %l
  call_c @show %ulps -> ^end
^end:
  return
}

func $sum(%n: i64) no_raise {
^entry:
  %is_zero: i32 = eq %n, 0
  branch %is_zero -> ^bottom, ^recur
^bottom:
  call_c @collect 1:i32, 0:f64 -> ^zero
^zero:
  return 0
^recur:
  %box: ptr = allocate 0, %n type=0 bytes=16
  %less: i64 = sub %n, 1
  call $sum %less -> ^add
^add(%rest: i64):
  %mine: i64 = load [%box] immutable
  %total: i64 = add %rest, %mine
  return %total
}

func $ping(%n: i64, %a: i64, %b: i64, %c: i64, %d: i64, %e: i8, %r: f32) no_raise {
^entry:
  %less: i64 = sub %n, 1
  %is_zero: i32 = eq %n, 0
  branch %is_zero -> ^done, ^again
^done:
  return %r, %a, %e
^again:
  tail_call $"pong */" %r, %e, %less, %b, %c, %d, %a
}

func $"pong */"(%r: f32, %e: i8, %n: i64, %a: i64, %b: i64, %c: i64, %d: i64) no_raise {
^entry:
  tail_call $ping %n, %a, %b, %c, %d, %e, %r
}

func $dive(%n: i64) {
^entry:
  %less: i64 = sub %n, 1
  %is_zero: i32 = eq %n, 0
  branch %is_zero -> ^bottom, ^recur
^bottom:
  tail_call $fail
^recur:
  call $dive %less -> ^back
^back:
  return
}

func $fail() no_return {
^entry:
  raise -42, 2.5:f64
}
)";

constexpr std::string_view kOutput = "20000100000 25 -42 C 2.5 5 1 ";

ssa::Module program() {
  std::string text(kProgram);
  const std::string_view hole = "{toward_zero}";
  ssa::Module module = ssa::parse(text.replace(text.find(hole), hole.size(), std::to_string(FE_TOWARDZERO)));
  ssa::verify(module);
  return module;
}

struct Build {
  std::string_view compiler;
  std::size_t piece_weight;
};

class GeneratedC : public testing::TestWithParam<Build> {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string folder_ = testing::TempDir() + "kiloton-XXXXXX";
};

TEST_P(GeneratedC, RunsOnASmallCStack) {
  const std::vector<std::string> units = emit(program(), {.piece_weight = GetParam().piece_weight, .unit_weight = 100});
  for (std::size_t i = 0; i < units.size(); ++i) std::ofstream(fmt::format("{}/{}.c", folder_, i)) << units[i];
  const std::string command = fmt::format(
      "cd '{0}' && {1} -std=c11 -pedantic -Wall -Wextra -Wno-unused -Wno-unused-parameter -Werror -I'{2}' *.c "
      "'{2}/tests/unit/codegen-c/mock_runtime.c' -lm && ulimit -s 1024 && ./a.out > output",
      folder_, GetParam().compiler, KILOTON_SOURCE_DIR);
  ASSERT_EQ(std::system(command.c_str()), 0) << command;
  EXPECT_EQ((std::ostringstream() << std::ifstream(folder_ + "/output").rdbuf()).str(), kOutput);
}

INSTANTIATE_TEST_SUITE_P(Compilers, GeneratedC,
                         testing::Values(Build{"gcc -O2", 1000}, Build{"gcc -O0", 1},
                                         Build{"gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover", 20},
                                         Build{"clang -O2", 1000}, Build{"clang -O0", 12}));

TEST(EmitC, DoesNotDependOnTheNumberOfThreads) {
  EXPECT_EQ(emit(program(), {.jobs = 1, .unit_weight = 20}), emit(program(), {.jobs = 7, .unit_weight = 20}));
}

TEST(EmitC, RefusesASymbolThatWouldBreakOutOfItsName) {
  const ssa::Module module = ssa::parse("func $main() {\n^entry:\nreturn @\"a; .byte 0\"\n}");
  EXPECT_THAT([&] { emit(module, {}); }, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("a; .byte")));
}

}  // namespace
}  // namespace kiloton::codegen_c
