// A function returns with the carry flag clear, and raises by returning with it set.

#include "codegen-amd64/functions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codegen-amd64/c_calls.h"
#include "codegen-amd64/comments.h"
#include "codegen-amd64/select.h"
#include "codegen-amd64/switching.h"
#include "native/allocation.h"
#include "native/check.h"
#include "native/expand.h"
#include "native/layout.h"

namespace kiloton::amd64 {
namespace {

using native::Instr;
using native::kSlotBytes;
using native::Role;
using ssa::BlockId;
using ssa::kStackProbe;

class FunctionWriter {
 public:
  FunctionWriter(Unit& unit, ssa::FunctionId id, const native::Code& code)
      : unit_(unit),
        program_(unit.program),
        text_(unit.text),
        id_(id),
        code_(code),
        function_(code.function),
        layout_(code),
        writer_(unit, function_) {}

  void run() {
    unit_.begin_function(program_.labels[id_]);
    unit_.attribute(function_.origin);
    const auto& order = layout_.order();
    for (std::size_t i = 0; i < order.size(); ++i) {
      next_ = i + 1 < order.size() ? order[i + 1] : kNone;
      align_loop(layout_.loop_length(order[i]));
      put(text_, ".L{}_{}:\n", id_, order[i]);
      if (program_.annotate) unit_.remark(describe_block(code_, order[i]));
      framed_ = code_.blocks[order[i]].framed_on_entry;
      describe_stack();
      write_block(order[i]);
    }
    for (const bool framed : {true, false}) {
      if (!passes_exceptions_[framed]) continue;
      put(text_, "{}:\n", raise_label(framed));
      framed_ = framed;
      describe_stack();
      write_return(true);
    }
    unit_.end_function(program_.labels[id_]);
  }

 private:
  std::string label(BlockId block) const { return fmt::format(".L{}_{}", id_, block); }
  std::string table_label(BlockId block) const { return label(block) + "_table"; }
  std::string raise_label(bool framed) const { return fmt::format(".L{}_raise{}", id_, framed ? "_framed" : ""); }

  /// A loop is fetched fastest from as few cache lines, or half lines, as it can be in. Padding costs time too.
  void align_loop(std::size_t instructions) {
    constexpr std::size_t kBytesPerInstruction = 4;
    constexpr std::size_t kLineBytes = 64;
    constexpr std::size_t kMostPadding = 31;
    const std::size_t bytes = kBytesPerInstruction * instructions;
    if (bytes == 0 || bytes > 2 * kLineBytes) return;
    put(text_, "\t.balign {},,{}\n", bytes <= kLineBytes / 2 ? kLineBytes / 2 : kLineBytes,
        std::min((bytes - 1) % kLineBytes + 1, kMostPadding));
  }

  void describe_stack() {
    const std::int32_t depth = kSlotBytes * (1 + writer_.saved_words + (framed_ ? code_.slot_count : 0));
    if (std::exchange(described_depth_, depth) != depth) put(text_, "\t.cfi_def_cfa_offset {}\n", depth);
  }

  /// Leaving a frame clears the carry flag.
  void set_framed(bool framed) {
    if (std::exchange(framed_, framed) == framed) return;
    const std::int32_t bytes = kSlotBytes * code_.slot_count;
    for (std::int32_t depth = kStackProbe; framed && depth < bytes; depth += kStackProbe)
      put(text_, "\tcmpb $0, -{}(%rsp)\n", depth);
    put(text_, "\t{}q ${}, %rsp\n", framed ? "sub" : "add", bytes);
    describe_stack();
  }

  void write_return(bool raises) {
    const bool must_clear = !framed_ && program_.clears_carry[id_];
    set_framed(false);
    text_ += raises ? "\tstc\n" : must_clear ? "\tclc\n" : "";
    text_ += program_.switches[id_] ? kReturnByJump : "\tret\n";
  }

  void add_site(BlockId block) {
    const native::FrameLayout frame = frame_at_call(code_, block, framed_, writer_.saved_words);
    unit_.add_site(frame);
    if (program_.annotate) unit_.remark(describe_call(program_.module, function_.terminator(block), frame));
  }

  void write_block(BlockId block) {
    if (!program_.module.source_lines.lines.empty()) unit_.attribute(first_origin(function_, block));
    for (const Instr& instr : code_.blocks[block].instrs) {
      if (instr.origin != ssa::kUnknownOrigin) unit_.attribute(instr.origin);
      switch (instr.role) {
        case Role::Plain:
          if (instr.source != kNone) {
            writer_.write_inline_asm(text_, instr);
          } else {
            writer_.write_form(text_, instr, instr.form == &form::kTableAddress ? table_label(block) : "");
          }
          break;
        case Role::Move:
          writer_.write_move(text_, instr.result, instr.operands[0]);
          if (program_.annotate && is_frame_move(instr)) unit_.remark(describe_frame_move(function_, instr));
          describe_stack();
          break;
        case Role::Swap:
          put(text_, "\txchgq %{}, %{}\n", kIntegerNames[instr.operands[0].reg][3],
              kIntegerNames[instr.operands[1].reg][3]);
          break;
        case Role::CallC:
          write_c_call(unit_, writer_, function_, function_[instr.source]);
          if (instr.clobbers == native::kEveryReg) add_site(block);
          if (instr.result.is(Kind::Register) && function_[instr.result.value].type == Type::I32)
            text_ += "\tmovl %eax, %eax\n";
          break;
        case Role::EnterFrame:
        case Role::LeaveFrame:
          set_framed(instr.role == Role::EnterFrame);
          break;
        case Role::Exit:
          write_exit(block, instr);
      }
    }
  }

  void jump(BlockId to) {
    if (to != next_) put(text_, "\tjmp .L{}_{}\n", id_, to);
  }

  void write_branch(BlockId block, Condition condition) {
    BlockId taken = layout_.target(block, 0);
    BlockId other = layout_.target(block, 1);
    const bool other_is_likelier = code_.frequencies.of({block, 1}) > code_.frequencies.of({block, 0});
    const bool taken_is_cold = code_.frequencies.is_cold(taken) && !code_.frequencies.is_cold(other);
    const bool other_is_cold = code_.frequencies.is_cold(other) && !code_.frequencies.is_cold(taken);
    // A jump to cold code is never taken, so it costs the predictor nothing.
    if (taken == next_ || (other != next_ && !taken_is_cold && (other_is_cold || other_is_likelier))) {
      std::swap(taken, other);
      condition = opposite(condition);
    }
    if (condition == kOrderedEqual) {
      put(text_, "\tjp {}\n\tje {}\n", label(other), label(taken));
    } else if (condition == kUnorderedOrNotEqual) {
      put(text_, "\tjne {0}\n\tjp {0}\n", label(taken));
    } else {
      put(text_, "\tj{} .L{}_{}\n", kConditionNames[condition], id_, taken);
    }
    jump(other);
  }

  void write_table(BlockId block, const Inst& inst) {
    put(unit_.tables, "{}:\n", table_label(block));
    std::size_t next_case = 1;
    for (std::int64_t index = function_[inst.args[1]].imm; next_case < inst.args.size(); ++index) {
      const std::size_t edge = function_[inst.args[next_case]].imm == index ? next_case++ - 1 : inst.args.size() - 1;
      put(unit_.tables, "\t.long {}-{}\n", label(layout_.target(block, edge)), table_label(block));
    }
  }

  void write_call(BlockId block, const Inst& call) {
    if (program_.switches[call.aux]) {
      write_call_by_jump(text_, program_.labels[call.aux], "rdx");
    } else {
      put(text_, "\tcall {}\n", program_.labels[call.aux]);
    }
    if (program_.clobbers[call.aux] == native::kEveryReg) add_site(block);
    if (program_.module.functions[call.aux].may_raise) {
      const bool has_handler = function_.blocks[block].edges.size() > 1;
      if (!has_handler) passes_exceptions_[framed_] = true;
      put(text_, "\tjc {}\n", has_handler ? label(layout_.target(block, 1)) : raise_label(framed_));
    }
    jump(layout_.target(block, 0));
  }

  void write_exit(BlockId block, const Instr& exit) {
    const Inst& inst = function_.terminator(block);
    switch (inst.op) {
      case Op::Jump:
      case Op::CallC:
        return layout_.repeated(block) != kNone ? write_block(layout_.repeated(block)) : jump(layout_.target(block, 0));
      case Op::Switch:
        put(text_, "\tjmp *%{}\n", kIntegerNames[exit.operands[0].reg][3]);
        return write_table(block, inst);
      case Op::Call:
        return write_call(block, inst);
      case Op::TailCall:
        set_framed(false);
        return put(text_, "\tjmp {}\n", program_.labels[inst.aux]);
      case Op::Return:
      case Op::Raise:
        return write_return(inst.op == Op::Raise);
      case Op::Trap:
      case Op::Unreachable:
        text_ += "\tud2\n";
        return;
      default:
        return write_branch(block, static_cast<Condition>(exit.condition));
    }
  }

  Unit& unit_;
  const Program& program_;
  std::string& text_;
  ssa::FunctionId id_;
  const native::Code& code_;
  const ssa::Function& function_;
  native::Layout layout_;
  InstructionWriter writer_;
  BlockId next_ = kNone;
  bool framed_ = false;
  std::int32_t described_depth_ = kSlotBytes;
  std::array<bool, 2> passes_exceptions_ = {false, false};  // by whether there is a frame to leave
};

native::Code allocated_code(const Program& program, ssa::Function& function) {
  native::expand(program.module, function, program.has_v3);
  native::Code code(function);
  Selector(program, code).run();
  allocate_registers(kTarget, code);
  return code;
}

}  // namespace

RegSet find_clobbers(const Program& program, const ssa::Function& function) {
  constexpr std::size_t kMostValues = 400;
  const auto calls = [&](const ssa::Block& block) {
    return is_call(function[block.terminator].op) || function[block.terminator].op == Op::TailCall;
  };
  if (function.values.size() > kMostValues || std::any_of(function.blocks.begin(), function.blocks.end(), calls))
    return native::kEveryReg;
  ssa::Function trial = function;
  RegSet changed = 0;
  for (const native::CodeBlock& block : allocated_code(program, trial).blocks) {
    for (const Instr& instr : block.instrs) {
      changed |= instr.clobbers | bit(instr.result.reg);
      for (const Operand& operand : instr.operands) changed |= bit(operand.reg);
    }
  }
  return changed & (kIntegers | kReals);
}

void write_function(Unit& unit, ssa::FunctionId id, ssa::Function& function) {
  native::Code code = allocated_code(unit.program, function);
  wrap_frames(code);
  if (unit.program.verify) check_allocation(kTarget, code);
  FunctionWriter(unit, id, code).run();
}

}  // namespace kiloton::amd64
