// The checker must pass what the allocator makes, and refuse each way of spoiling it.

#include "native/allocation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "codegen-amd64/select.h"
#include "native/check.h"
#include "native/expand.h"
#include "native/frames.h"
#include "ssa/builder.h"
#include "ssa/parse.h"
#include "ssa/pipeline.h"

namespace kiloton::amd64 {
namespace {

using native::Code;
using native::Instr;
using native::Role;
using testing::HasSubstr;

constexpr std::string_view kCallThenAllocate = R"(
object_type normal bytes=8 pointers=1
func $f(%p: ptr, %n: i64) {
^entry:
  %empty: i32 = eq %n, 0
  branch %empty -> ^base, ^step
^base:
  return %p
^step:
  %less: i64 = sub %n, 1
  call $f %p, %less -> ^back
^back(%q: ptr):
  %first: i64 = load [%p] immutable
  %sum: i64 = add %first, %n
  %cell: ptr = allocate 0, %sum, 8, %q type=0 bytes=24
  return %cell
})";

/// The checker's complaint, or nothing.
std::string complaint(std::string_view text, const std::function<void(Code&)>& spoil) {
  ssa::Module module = ssa::parse(text);
  run_pass(module, "heap-checks");
  native::expand(module, module.functions[0], false);
  Code code(module.functions[0]);
  const Program program = {module, module.symbol("kt_state"), module.symbol("area"), {}, {}, true, false,
                           false,  {native::kEveryReg}};
  Selector(program, code).run();
  allocate_registers(kTarget, code);
  wrap_frames(code);
  spoil(code);
  try {
    check_allocation(kTarget, code);
  } catch (const native::AllocationError& error) {
    return error.what();
  }
  return "";
}

void drop_instructions(Code& code, const std::function<bool(const Instr&)>& which) {
  std::size_t dropped = 0;
  for (native::CodeBlock& block : code.blocks) dropped += std::erase_if(block.instrs, which);
  EXPECT_GT(dropped, 0U);
}

std::string complaint_without_roots(Kind kind) {
  return complaint(kCallThenAllocate, [&](Code& code) {
    for (native::CodeBlock& block : code.blocks)
      std::erase_if(block.roots, [&](const Operand& root) { return root.is(kind); });
  });
}

TEST(Allocation, PassesItsCheckerAndKeepsTheBaseCaseFrameless) {
  const auto look = [](Code& code) {
    EXPECT_EQ(code.slot_count, 2);
    for (const ssa::BlockId block : {0, 1}) {
      EXPECT_FALSE(code.blocks[block].framed_on_entry);
      for (const Instr& instr : code.blocks[block].instrs) EXPECT_NE(instr.role, Role::EnterFrame);
    }
  };
  EXPECT_EQ(complaint(kCallThenAllocate, look), "");
}

TEST(Checker, RefusesAMissingRoot) {
  EXPECT_THAT(complaint_without_roots(Kind::Slot), HasSubstr("does not hold"));
  EXPECT_THAT(complaint_without_roots(Kind::Saved), HasSubstr("does not hold"));
}

TEST(Checker, RefusesARootThatIsNoPointer) {
  const auto list_every_saved_word = [](Code& code) {
    for (native::CodeBlock& block : code.blocks) {
      for (const Instr& instr : block.instrs) {
        if (instr.result.is(Kind::Saved) && !code.is_pointer(instr.result.value)) block.roots.push_back(instr.result);
      }
    }
  };
  EXPECT_THAT(complaint(kCallThenAllocate, list_every_saved_word), HasSubstr("non-pointer"));
}

TEST(Checker, RefusesAMissingStoreRestoreOrFrame) {
  const auto without = [](const std::function<bool(const Instr&)>& which) {
    return complaint(kCallThenAllocate, [&](Code& code) { drop_instructions(code, which); });
  };
  EXPECT_THAT(without([](const Instr& i) { return i.result.is(Kind::Slot); }), HasSubstr("does not hold"));
  EXPECT_THAT(without([](const Instr& i) { return i.role == Role::Move && i.operands[0].is(Kind::Saved); }),
              HasSubstr("does not hold"));
  EXPECT_THAT(without([](const Instr& i) { return i.role == Role::EnterFrame; }), HasSubstr("no frame"));
}

TEST(Checker, RefusesAShelfThatIsUnwrittenOrNoRoot) {
  constexpr std::string_view kText = R"(
func $f(%p: ptr) {
^entry:
  shelve %p shelf=0
  call $f 1 -> ^back
^back:
  %again: ptr = fetch shelf=0
  return %again
})";
  const auto drop_store = [](Code& code) {
    drop_instructions(code, [](const Instr& instr) { return instr.result.is(Kind::Shelf); });
  };
  const auto drop_root = [](Code& code) {
    ssa::Function words = code.function;
    for (ssa::Inst& inst : words.values) inst.type = arithmetic_type(inst.type);
    code.shelves = ssa::Shelves(words, code.flow.cfg);
  };
  EXPECT_EQ(complaint(kText, [](Code&) {}), "");
  EXPECT_THAT(complaint(kText, drop_store), HasSubstr("a shelf does not hold"));
  EXPECT_THAT(complaint(kText, drop_root), HasSubstr("a shelf does not hold"));
}

TEST(Checker, RefusesAnInteriorPointerAcrossACall) {
  constexpr std::string_view kText = R"(
func $f(%p: ptr) {
^entry:
  %inside: i64 = add %p, 8
  call $f %p -> ^back
^back:
  %field: i64 = load [%inside] immutable
  return %field
})";
  EXPECT_THAT(complaint(kText, [](Code&) {}), HasSubstr("does not hold"));
}

}  // namespace
}  // namespace kiloton::amd64
