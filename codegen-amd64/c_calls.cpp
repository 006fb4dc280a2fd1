#include "codegen-amd64/c_calls.h"

#include <cstddef>

#include "native/select.h"

namespace kiloton::amd64 {
namespace {

using native::kSlotBytes;
using ssa::CKind;

constexpr std::string_view kCalleeSaved[] = {"rbx", "rbp", "r12", "r13", "r14", "r15"};

std::string frontier(Unit& unit) { return unit.state_field(offsetof(KtState, frontier)); }
std::string stack_top(Unit& unit) { return unit.state_field(offsetof(KtState, stack_top)); }
std::string c_stack(Unit& unit) { return unit.state_field(offsetof(KtState, c_stack)); }

// Where control passes from one thread to another, a return does not go back to the last call. Such calls and returns
// are made of jumps, which the processor predicts by their history, and which keep its return predictor in step.
constexpr std::string_view kReturnByJump =
    "\tpopq %rax\n\t.cfi_adjust_cfa_offset -8\n\t.cfi_register %rip, %rax\n\tjmp *%rax\n";

void write_call_by_jump(std::string& text, std::string_view label) {
  text += "\tleaq 1f(%rip), %rax\n\tpushq %rax\n\t.cfi_adjust_cfa_offset 8\n";
  put(text, "\tjmp {}\n\t.cfi_adjust_cfa_offset -8\n1:\n", label);
}

bool switches_threads(const Unit& unit, const ssa::CFunction& callee) {
  return callee.symbol != ssa::kNone && unit.program.module.symbols[callee.symbol].name == "GC_switchToThread";
}

/// The stack must be 16-aligned.
void write_aligned_call(std::string& text, Unit& unit, const ssa::CFunction& callee) {
  native::Places places(kTarget.c.arguments);
  for (const ssa::CType param : callee.params) places.next(param.type);
  if (places.area_words() % 2 != 0) text += "\tpushq %rax\n";
  for (std::int32_t word = places.area_words(); word-- > 0;) {
    put(text, "\tpushq {}(%rip)\n", unit.symbol(unit.program.area, std::int64_t{word} * kSlotBytes));
  }
  // Any import may be variadic.
  if (callee.kind == CKind::Impure || callee.kind == CKind::Suspending)
    put(text, "\tmovl ${}, %eax\n", places.real_registers());
  if (callee.symbol == ssa::kNone) return put(text, "\tcall *%{}\n", kIntegerNames[kTarget.c_address][3]);
  put(text, "\tcall *{}@GOTPCREL(%rip)\n", linker_name(unit.program.module.symbols[callee.symbol]));
}

std::string suspending_stub(Unit& unit, InstructionWriter& writer, const ssa::Function& function,
                            const ssa::Inst& call) {
  std::string body;
  if (native::stub_supplies_arguments(kTarget, unit.program.module, function, call)) {
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      writer.write_move(body, native::in_register(call.args[i], kCIntegers[i]), native::as_constant(call.args[i]));
    }
  }
  put(body, "\tmovq %r15, {}\n\tmovq %rsp, {}\n", frontier(unit), stack_top(unit));
  put(body, "\tmovq %rsp, %rbx\n\t.cfi_def_cfa_register %rbx\n\tmovq {}, %rsp\n", c_stack(unit));
  const ssa::CFunction& callee = unit.program.module.c_functions[call.aux];
  write_aligned_call(body, unit, callee);
  put(body, "\tmovq {}, %r15\n\tmovq {}, %rsp\n\t.cfi_def_cfa_register %rsp\n", frontier(unit), stack_top(unit));
  body += switches_threads(unit, callee) ? kReturnByJump : "\tret\n";
  return unit.stub(body);
}

void write_run(Unit& unit) {
  std::string& text = unit.text;
  unit.begin_function(kRunLabel);
  for (const std::string_view name : kCalleeSaved) put(text, "\tpushq %{}\n\t.cfi_adjust_cfa_offset 8\n", name);
  put(text, "\tpushq {0}\n\t.cfi_undefined %rip\n\tmovq %rsp, {0}\n", c_stack(unit));
  put(text, "\tmovq {}, %r15\n\tmovq {}, %rsp\n\tclc\n{}", frontier(unit), stack_top(unit), kReturnByJump);
  unit.end_function(kRunLabel);

  unit.begin_function(kReturnToCLabel);
  put(text, "\tmovq %r15, {}\n\tmovq %rsp, {}\n", frontier(unit), stack_top(unit));
  put(text, "\t.cfi_undefined %rip\n\tmovq {0}, %rsp\n\tpopq {0}\n", c_stack(unit));
  for (auto name = std::rbegin(kCalleeSaved); name != std::rend(kCalleeSaved); ++name) put(text, "\tpopq %{}\n", *name);
  text += "\tret\n";
  unit.end_function(kReturnToCLabel);
}

/// Keeps the carry flag, and every register that may hold a result.
void write_stack_barrier(Unit& unit) {
  std::vector<std::string> kept;
  for (const Reg reg : kMlIntegers) {
    if ((bit(reg) & kCallerSaved) != 0) kept.emplace_back(kIntegerNames[reg][3]);
  }
  for (const Reg reg : kMlReals) kept.push_back(fmt::format("xmm{}", reg - kXmm0));
  const std::size_t carry = kSlotBytes * kept.size();
  constexpr std::string_view kLabel = "kt.oldest_frame";
  std::string& text = unit.text;
  unit.begin_function(kLabel, false);
  // An unwinder looks up the byte before a return address.
  put(text, "\t.cfi_undefined %rip\n\tnop\n\t.globl {0}\n\t.hidden {0}\n{0}:\n", kStackBarrierLabel);
  put(text, "\tleaq -8(%rsp), %rdx\n\tmovq %rdx, {}\n\tmovq {}, %rsp\n", stack_top(unit), c_stack(unit));
  put(text, "\tleaq -{}(%rsp), %rsp\n\tsetc {}(%rsp)\n", (carry + 16) / 16 * 16, carry);
  for (std::size_t i = 0; i < kept.size(); ++i) put(text, "\tmovq %{}, {}(%rsp)\n", kept[i], kSlotBytes * i);
  text += "\tcall kt_cross_stack_barrier\n";
  for (std::size_t i = 0; i < kept.size(); ++i) put(text, "\tmovq {}(%rsp), %{}\n", kSlotBytes * i, kept[i]);
  put(text, "\tmovb {}(%rsp), %dl\n\tnegb %dl\n\tmovq {}, %rsp\n\tret\n", carry, stack_top(unit));
  unit.end_function(kLabel);
}

}  // namespace

void write_c_call(Unit& unit, InstructionWriter& writer, const ssa::Function& function, const ssa::Inst& call) {
  const ssa::CFunction& callee = unit.program.module.c_functions[call.aux];
  std::string& text = unit.text;
  if (callee.kind == CKind::ReturnToC) return write_call_by_jump(text, kReturnToCLabel);
  if (switches_threads(unit, callee)) return write_call_by_jump(text, suspending_stub(unit, writer, function, call));
  if (callee.kind == CKind::Suspending) return put(text, "\tcall {}\n", suspending_stub(unit, writer, function, call));
  if (callee.kind == CKind::Allocating) put(text, "\tmovq %r15, {}\n", frontier(unit));
  text += "\tmovq %rsp, %rbp\n\t.cfi_def_cfa_register %rbp\n\tandq $-16, %rsp\n";
  write_aligned_call(text, unit, callee);
  text += "\tmovq %rbp, %rsp\n\t.cfi_def_cfa_register %rsp\n";
  if (callee.kind == CKind::Allocating) put(text, "\tmovq {}, %r15\n", frontier(unit));
}

void write_entry_points(Unit& unit) {
  write_run(unit);
  write_stack_barrier(unit);
}

}  // namespace kiloton::amd64
