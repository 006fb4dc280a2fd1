#include "codegen-amd64/c_calls.h"

#include <cstddef>

#include "codegen-amd64/switching.h"
#include "codegen-amd64/unwind.h"
#include "native/select.h"

namespace kiloton::amd64 {
namespace {

using native::kSlotBytes;
using ssa::CKind;

constexpr std::string_view kCalleeSaved[] = {"rbx", "rbp", "r12", "r13", "r14", "r15"};

/// The return address, the registers and the KtRun.
constexpr std::size_t kRunFrameBytes = kSlotBytes * (1 + std::size(kCalleeSaved)) + sizeof(KtRun);
static_assert(kRunFrameBytes % 16 == 0);

std::string frontier(Unit& unit) { return unit.state_field(offsetof(KtState, frontier)); }
std::string stack_top(Unit& unit) { return unit.state_field(offsetof(KtState, stack_top)); }
std::string c_stack(Unit& unit) { return unit.state_field(offsetof(KtState, c_stack)); }

/// The stack must be 16-aligned, and stays so. Returns the bytes pushed.
std::int32_t write_stack_arguments(std::string& text, Unit& unit, const ssa::CFunction& callee) {
  native::Places places(kTarget.c.arguments);
  for (const ssa::CType param : callee.params) places.next(param.type);
  const std::int32_t padding = places.area_words() % 2;
  if (padding != 0) text += "\tpushq %rax\n";
  for (std::int32_t word = places.area_words(); word-- > 0;) {
    put(text, "\tpushq {}(%rip)\n", unit.symbol(unit.program.area, std::int64_t{word} * kSlotBytes));
  }
  // Any import may be variadic.
  if (callee.kind == CKind::Impure || callee.kind == CKind::Suspending)
    put(text, "\tmovl ${}, %eax\n", places.real_registers());
  return kSlotBytes * (places.area_words() + padding);
}

void write_call(std::string& text, const Unit& unit, const ssa::CFunction& callee) {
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
  put(body, "\tleaq {}, %rbx\n{}\tmovq {}, %rsp\n", unit.state_field(0), unwind::at_published_frames(), c_stack(unit));
  const ssa::CFunction& callee = unit.program.module.c_functions[call.aux];
  const std::int32_t argument_bytes = write_stack_arguments(body, unit, callee);
  body += unwind::in_suspending_call(argument_bytes);
  write_call(body, unit, callee);
  put(body, "\tmovq {}, %rsp\n{}\tmovq {}, %r15\n", stack_top(unit), unwind::kAtReturnWord, frontier(unit));
  body += unit.program.module.switches_threads(callee) ? kReturnByJump : "\tret\n";
  return unit.stub(body);
}

/// Describes kt.run's frame while the stack pointer is at its KtRun.
void describe_run(std::string& text) {
  put(text, "\t.cfi_def_cfa %rsp, {}\n", kRunFrameBytes);
  std::size_t depth = kSlotBytes;
  for (const std::string_view name : kCalleeSaved) put(text, "\t.cfi_offset %{}, -{}\n", name, depth += kSlotBytes);
}

void write_run(Unit& unit) {
  std::string& text = unit.text;
  const auto push = [&](std::string_view what) { put(text, "\tpushq {}\n\t.cfi_adjust_cfa_offset 8\n", what); };
  unit.begin_function(kRunLabel);
  for (const std::string_view name : kCalleeSaved) push(fmt::format("%{}", name));
  push(fmt::format("${}", int{KT_FILLER}));
  push(c_stack(unit));
  text += "\tleaq 1f(%rip), %rax\n";
  push("%rax");
  describe_run(text);
  put(text, "\tmovq %rsp, {}\n\tmovq {}, %r15\n\tmovq {}, %rsp\n", c_stack(unit), frontier(unit), stack_top(unit));
  put(text, "{}\tclc\n\tpopq %rax\n\tjmp *%rax\n\t.cfi_offset %rip, -8\n", unwind::kNowhere);
  // Only unwinders return here, having taken the return word off.
  put(text, "\t.cfi_def_cfa_offset {}\n\tnop\n1:\tud2\n", kRunFrameBytes - kSlotBytes);
  unit.end_function(kRunLabel);
}

void write_return_to_c(Unit& unit) {
  std::string& text = unit.text;
  unit.begin_function(kReturnToCLabel);
  put(text, "\tmovq %r15, {}\n\tmovq %rsp, {}\n\tmovq {}, %rsp\n", frontier(unit), stack_top(unit), c_stack(unit));
  describe_run(text);
  put(text, "\tmovq {}(%rsp), %rax\n\tmovq %rax, {}\n", offsetof(KtRun, outer), c_stack(unit));
  put(text, "\taddq ${0}, %rsp\n\t.cfi_adjust_cfa_offset -{0}\n", sizeof(KtRun));
  for (auto name = std::rbegin(kCalleeSaved); name != std::rend(kCalleeSaved); ++name) {
    put(text, "\tpopq %{0}\n\t.cfi_adjust_cfa_offset -8\n\t.cfi_restore %{0}\n", *name);
  }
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
  const std::size_t frame_bytes = (carry + 16) / 16 * 16;

  std::string body = unwind::before_segment_end();
  const auto define = [&](std::string_view label) { put(body, "{}:\n{}", label, unwind::kNowhere); };
  define(kSegmentEndLabel);
  put(body, "\tud2\n{}", unwind::before_watermark());
  define(kWatermarkLabel);
  put(body, "\tjmp {}\n{}", kStackBarrierLabel, unwind::before_stack_barrier());
  define(kStackBarrierLabel);
  put(body, "\tleaq -8(%rsp), %rdx\n\tmovq %rdx, {}\n\tmovq {}, %rsp\n", stack_top(unit), c_stack(unit));
  put(body, "{0}\tleaq -{1}(%rsp), %rsp\n\t.cfi_adjust_cfa_offset {1}\n", unwind::kAtReturnWord, frame_bytes);
  put(body, "\tsetc {}(%rsp)\n", carry);
  for (std::size_t i = 0; i < kept.size(); ++i) put(body, "\tmovq %{}, {}(%rsp)\n", kept[i], kSlotBytes * i);
  body += "\tcall kt_cross_stack_barrier\n";
  for (std::size_t i = 0; i < kept.size(); ++i) put(body, "\tmovq {}(%rsp), %{}\n", kSlotBytes * i, kept[i]);
  put(body, "\tmovb {}(%rsp), %dl\n\tnegb %dl\n\tmovq {}, %rsp\n{}\tret\n", carry, stack_top(unit),
      unwind::kAtReturnWord);
  unit.stub(body);
}

}  // namespace

void write_c_call(Unit& unit, InstructionWriter& writer, const ssa::Function& function, const ssa::Inst& call) {
  const ssa::CFunction& callee = unit.program.module.c_functions[call.aux];
  std::string& text = unit.text;
  if (callee.kind == CKind::ReturnToC) return write_call_by_jump(text, kReturnToCLabel, "rax");
  if (unit.program.module.switches_threads(callee))
    return write_call_by_jump(text, suspending_stub(unit, writer, function, call), "rax");
  if (callee.kind == CKind::Suspending) return put(text, "\tcall {}\n", suspending_stub(unit, writer, function, call));
  if (callee.kind == CKind::Allocating) put(text, "\tmovq %r15, {}\n", frontier(unit));
  text += "\tmovq %rsp, %rbp\n\t.cfi_def_cfa_register %rbp\n\tandq $-16, %rsp\n";
  write_stack_arguments(text, unit, callee);
  write_call(text, unit, callee);
  text += "\tmovq %rbp, %rsp\n\t.cfi_def_cfa_register %rsp\n";
  if (callee.kind == CKind::Allocating) put(text, "\tmovq {}, %r15\n", frontier(unit));
}

void write_entry_points(Unit& unit) {
  write_run(unit);
  write_return_to_c(unit);
  write_stack_barrier(unit);
}

}  // namespace kiloton::amd64
