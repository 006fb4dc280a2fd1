#include "machine/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine/check/parts.h"
#include "machine/limits.h"

namespace kiloton::machine {
namespace {

using checking::CodeChecker;
using checking::Cursor;

/// What the collector would find through the frame must be just what is live.
void check_saved_slots(const Cursor& at, Range<OperandId> live, const Frame& frame) {
  const Program& program = at.program;
  std::vector<std::uint32_t> offsets;
  for (const OperandId id : program[live]) {
    const Operand& variable = program.operands[id];
    if (variable.kind != Operand::Kind::Slot || variable.value + program.type_of(id).bytes() > frame.size) {
      at.fail("{} is live across a call, but is not in its frame of {} bytes", at.operand(id), frame.size);
    }
    if (program.is_objptr(variable.type)) offsets.push_back(static_cast<std::uint32_t>(variable.value));
  }
  std::sort(offsets.begin(), offsets.end());
  if (offsets != frame.pointer_offsets) {
    at.fail("expected the frame to list the live pointers, at ({}), found ({})", fmt::join(offsets, ", "),
            fmt::join(frame.pointer_offsets, ", "));
  }
}

void check_frame_use(const Cursor& at, const Block& block) {
  const Program& program = at.program;
  const Frame& frame = program.frames[block.frame];
  if (frame.kind != block.kind) at.fail("the frame is for another kind of block");
  const bool collects =
      block.kind == BlockKind::CReturn &&
      (block.returns_from == kNone || program.c_functions[block.returns_from].has(CFunction::kMayCollect));
  if (block.live && (block.kind == BlockKind::Cont || collects)) check_saved_slots(at, *block.live, frame);
}

void check_header(CodeChecker& code, const Block& block) {
  const Cursor& at = code.at;
  const Program& program = at.program;
  if (block.kind == BlockKind::Jump && block.params.count != 0) at.fail("a plain block can have no parameters");
  if (block.params.count > kMaxArguments) at.fail("there are more than {} parameters", kMaxArguments);
  if (block.kind == BlockKind::Func && block.live && block.live->count != 0)
    at.fail("only parameters are live into a function");
  for (const auto list : {block.live.value_or(Range<OperandId>{}), block.params}) {
    for (const OperandId id : program[list]) {
      if (!program.operands[id].is_variable()) at.fail("expected a variable, found {}", at.operand(id));
      code.operands.check(id);
    }
  }
  if (block.source_seq != kNone && (!program.source_maps || block.source_seq >= program.source_maps->seqs.size())) {
    at.fail("the program has no source sequence {}", block.source_seq);
  }
  code.definitions.begin_block();
  if (block.frame != kNone) check_frame_use(at, block);
}

}  // namespace

void check(const Program& program) {
  Cursor at{program};
  checking::OperandChecker operands(at);
  checking::check_tables(at, operands);
  CodeChecker code{at, operands};
  for (const Function& function : program.functions) {
    code.definitions.begin_function(function);
    for (const BlockId id : function.blocks) {
      const Block& block = program.blocks[id];
      at.block = id;
      at.position = block.position;
      check_header(code, block);
      for (const Statement& statement : program[block.statements]) check_statement(code, statement);
      check_transfer(code, block);
    }
    code.definitions.end_function();
  }
  checking::check_exceptions(at);
  checking::check_arrivals(at);
  checking::check_heap_room(at);
}

}  // namespace kiloton::machine
