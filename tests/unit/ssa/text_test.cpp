// The text form of SSA, and the verifier.

#include <gmock/gmock.h>

#include <string>

#include "ssa/parse.h"
#include "ssa/print.h"
#include "ssa/verify.h"

namespace kiloton::ssa {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kEveryForm = R"(symbol @table hidden
symbol @"odd \22name\22" public
symbol @sin external
object_type normal bytes=8 pointers=1 identity
object_type sequence bytes=4 pointers=0
c_function @sin pure (f64) -> f64
c_function * allocating (signed i8, i64) -> none bytes_needed=1
inline_asm "nop\0a" register immediate clobber="rax"
data @table writable "\00\00\00\00\00\00\00\00ab", 0 = @table - 8
statics 1 @table
handles_signals
main $main

func $"++"(%0: ptr, %1: i64) no_raise {
^0:
  %2: i32 = load [%0 + %1*4 - 8] vector
  %3: ptr = allocate 0, -1.5e+300:f64, 8, %0 type=0 bytes=24
  %4: ptr = allocate_sequence 32, 2 type=1
  store [(@table + 8) + 3*8 + 16], 0x7fc00001:f32 region=7
  %5: i8 = inline_asm #0 %1, -9223372036854775808
  %6: i32 = add_checked_s %2, -1:i32 -> ^1(%6, @"odd \22name\22" - 1), ^2 unlikely
^1(%7: i32, %8: i64):
  switch %7, 1:i32 -> ^2, ^3 likely
^2:
  call_c @sin -0:f64 source=3 -> ^4
^3:
  call_c #1 %8, %5, 8 -> ^5
^4(%9: f64):
  return %9, 0.1:f32
^5:
  tail_call $"++" %3, 0
}

func $main() no_return {
^0:
  call $"++" 1, 2 -> ^1, ^2
^1(%0: f64):
  raise
^2:
  trap
}
)";

TEST(SsaText, PrintsWhatItRead) {
  const Module module = parse(kEveryForm);
  verify(module);
  EXPECT_EQ(print(module), kEveryForm);
}

TEST(SsaText, NumbersNamesInOrderOfDefinition) {
  const Module module = parse("func $f(%n: i8) { ; comment\n\n^top:\n jump -> ^end(%n)\n^end(%m: i8):\n return %m\n}");
  EXPECT_EQ(print(module, module.functions[0]),
            "func $f(%0: i8) {\n^0:\n  jump -> ^1(%0)\n^1(%1: i8):\n  return %1\n}\n");
}

TEST(SsaText, ReadsOrRefusesEveryPrefix) {
  std::size_t refused = 0;
  for (std::size_t length = 0; length < kEveryForm.size(); ++length) {
    try {
      parse(kEveryForm.substr(0, length));
    } catch (const ParseError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kEveryForm.size() * 3 / 4);
}

struct Fault {
  std::string body;
  std::string message;
};

Module with_body(const std::string& body) {
  return parse("func $f(%w: i32, %p: ptr, %r: f64) no_raise {\n^entry:\n" + body + "\n}\n" +
               "func $g(%x: i32) {\n^entry:\nreturn %x\n}\nobject_type normal bytes=8\n");
}

TEST(SsaText, NamesTheLineAndTheCause) {
  for (const Fault& fault : {
           Fault{"return %q", "line 3: `%q` is not defined"},
           Fault{"%w: i32 = not %w", "line 3: `%w` is defined twice"},
           Fault{"leap", "line 3: expected an operation, found `leap`"},
           Fault{"\nreturn 1.5:i32", "line 4: `1.5` is not a number of the kind or size needed"},
           Fault{"return 1:i31", "expected one of i8, i16"},
           Fault{"tail_call $\"g", "a string is not closed"},
       }) {
    EXPECT_THAT([&] { with_body(fault.body); }, ThrowsMessage<ParseError>(HasSubstr(fault.message)));
  }
}

TEST(SsaVerifier, FindsEachKindOfFault) {
  for (const Fault& fault : {
           Fault{"%a: i32 = not %w", "has no terminator"},
           Fault{"jump -> ^entry(%w, %p, %r)", "leads to the entry block"},
           Fault{"%a: i32 = add %w, 1\nreturn", "expected i32, but operand"},
           Fault{"%a: i32 = add %w\nreturn", "expected 2 operands, found 1"},
           Fault{"%a: f64 = add %r, %r\nreturn", "is not defined on f64"},
           Fault{"%a: ptr = add %p, 8\nreturn", "arithmetic cannot give a ptr"},
           Fault{"%a: i8 = extend_s %w\nreturn", "cannot convert i32 to i8"},
           Fault{"%a: i8 = load [%p + 1*3] vector\nreturn", "the scale must be"},
           Fault{"%a: ptr = allocate 8, %w type=0 bytes=16\nreturn", "lies outside the object"},
           Fault{"%a: i32 = not %a\nreturn", "does not dominate"},
           Fault{"branch %w -> ^a, ^b\n^a:\n%a: i32 = not %w\njump -> ^b\n^b:\nreturn %a", "does not dominate"},
           Fault{"branch %w -> ^a\n^a:\nreturn", "expected 2 edges, found 1"},
           Fault{"jump -> ^a(%w)\n^a:\nreturn", "passes 1 arguments to 0 parameters"},
           Fault{"switch %w, 1:i32, 1:i32 -> ^a, ^a, ^a\n^a:\nreturn", "a case is repeated"},
           Fault{"call $g %w -> ^a, ^a\n^a:\nreturn", "has another predecessor"},
           Fault{"call $g %w -> ^a\n^a(%a: i32, %b: i32):\nreturn", "takes 2 values, but the callee gives 1"},
           Fault{"tail_call $g %r", "expected i32, but operand %2 is f64"},
           Fault{"raise", "marked as never raising"},
       }) {
    const Module module = with_body(fault.body);
    EXPECT_THAT([&] { verify(module); }, ThrowsMessage<VerifyError>(HasSubstr(fault.message))) << fault.body;
  }
}

}  // namespace
}  // namespace kiloton::ssa
