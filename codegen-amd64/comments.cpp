#include "codegen-amd64/comments.h"

#include <vector>

#include "codegen-amd64/registers.h"
#include "ssa/print.h"
#include "ssa/text.h"

namespace kiloton::amd64 {
namespace {

using native::Operand;
using ssa::BlockId;

std::string describe_value(const ssa::Function& function, ssa::Value value) {
  return fmt::format("{} v{}", ssa::name_of(function[value].type), value);
}

std::string describe_arrival(const native::Code& code, BlockId block) {
  std::string text = "entry";
  if (block != ssa::kEntry) text = code.flow.cfg.predecessors(block)[0].index == 0 ? "after a call" : "handler";
  std::string_view separator = " with";
  for (const Operand& operand : code.blocks[block].arriving) {
    const std::string reg =
        is_xmm(operand.reg) ? fmt::format("xmm{}", operand.reg - kXmm0) : std::string(kIntegerNames[operand.reg][3]);
    ssa::put(text, "{} {} in %{}", separator, describe_value(code.function, operand.value), reg);
    separator = ",";
  }
  return text;
}

}  // namespace

std::string describe_block(const native::Code& code, BlockId block) {
  std::vector<std::string> facts;
  if (code.blocks[block].has_arrivals) facts.push_back(describe_arrival(code, block));
  if (code.flow.loops.is_header(block)) facts.emplace_back("head of a loop");
  if (code.frequencies.is_cold(block)) facts.emplace_back("cold");
  facts.push_back(code.blocks[block].framed_on_entry ? fmt::format("{} slots", code.slot_count) : "no frame");
  return fmt::to_string(fmt::join(facts, "; "));
}

std::string describe_call(const ssa::Module& module, const ssa::Inst& call, const native::FrameLayout& frame) {
  std::string text;
  if (call.op == ssa::Op::CallC && module.c_functions[call.aux].symbol != ssa::kNone) {
    text = ssa::escaped(module.symbols[module.c_functions[call.aux].symbol].name) + "; ";
  }
  ssa::put(text, "frame of {} bytes", frame.size);
  std::string_view separator = ", pointers at";
  for (const std::uint32_t entry : frame.entries) {
    if (entry % KT_FRAME_ENTRY_KINDS != KT_FRAME_OFFSET) return text + " and on more shelves";
    // Here the return word has been taken off.
    ssa::put(text, "{} {}(%rsp)", separator, entry - native::kSlotBytes);
    separator = "";
  }
  return text;
}

bool is_frame_move(const native::Instr& move) { return move.result.in_frame() || move.operands[0].in_frame(); }

std::string describe_frame_move(const ssa::Function& function, const native::Instr& move) {
  const bool is_store = move.result.in_frame();
  return (is_store ? "save " : "load ") + describe_value(function, (is_store ? move.result : move.operands[0]).value);
}

}  // namespace kiloton::amd64
