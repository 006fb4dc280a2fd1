#include "machine/dump/code.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "machine/idioms.h"
#include "machine/limits.h"

namespace kiloton::machine {
namespace {

class CodeReader {
 public:
  CodeReader(Scanner& in, TermReader& terms, Tables& tables, const std::vector<std::uint32_t>& offset_indices)
      : in_(in), terms_(terms), tables_(tables), program_(tables.program), offset_indices_(offset_indices) {}

  void read() {
    while (!in_.at_end()) {
      const std::string_view word = in_.word();
      if (word == "Chunk") {
        program_.chunks.push_back({std::string(in_.word())});
      } else if (program_.chunks.empty()) {
        in_.reject(word, "`Chunk`");
      } else if (word.ends_with(':')) {
        program_.chunks.back().blocks.push_back(read_block(word));
      } else {
        in_.reject(word, "a label and a colon");
      }
    }
  }

 private:
  BlockId read_block(std::string_view word) {
    const BlockId id = terms_.block(word.substr(0, word.size() - 1));
    if (const Block& old = program_.blocks[id]; old.live) {
      in_.fail(word, fmt::format("label {} is already defined, on line {}", old.name, old.position.line));
    }
    Block block{.position = in_.position_of(word.data())};
    statements_.clear();
    read_header(block);
    while (!read_line(block)) {
    }
    fold_allocations(tables_, statements_);
    if (block.transfer.kind == Transfer::Kind::Raise) {
      block.transfer.args = tables_.list(fold_raised_values(tables_, statements_));
    }
    block.statements = tables_.list(statements_);
    block.name = std::move(program_.blocks[id].name);
    program_.blocks[id] = std::move(block);
    return id;
  }

  void read_variables(std::vector<OperandId>& variables) {
    variables.clear();
    in_.list([&] { variables.push_back(terms_.variable()); });
  }

  /// Values are passed by position, so their slots must be where that position implies.
  void require_packed(std::vector<OperandId>& slots, std::uint32_t base, Position position) const {
    const auto offset_of = [&](OperandId id) { return program_.operands[id].value; };
    std::sort(slots.begin(), slots.end(), [&](OperandId a, OperandId b) { return offset_of(a) < offset_of(b); });
    std::uint64_t end = 0;
    for (const OperandId slot : slots) {
      const std::uint32_t bytes = program_.type_of(slot).bytes();
      const std::uint64_t offset = align_up(end, bytes);  // even under -align 4
      if (program_.operands[slot].kind != Operand::Kind::Slot || std::cmp_not_equal(offset_of(slot), base + offset)) {
        in_.fail(position, fmt::format("expected the next value passed to be in the slot at {}", base + offset));
      }
      end = offset + bytes;
    }
  }

  void read_frame_of(Block& block) {
    const FrameIndices indices = read_frame(in_, frame_);
    if (indices.frame >= program_.frames.size() || program_.frames[indices.frame] != frame_ ||
        offset_indices_[indices.frame] != indices.offsets) {
      in_.fail(frame_.position, fmt::format("this frame differs from entry {} of frameInfos", indices.frame));
    }
    block.frame = indices.frame;
    block.source_seq = frame_.source_seq;
  }

  /// A pure function of constants gives its result straight to a global.
  OperandId read_c_result(Position position) {
    if (in_.peek() != 'G') return terms_.variable();
    const OperandId global = terms_.operand();
    const OperandId result = tables_.temporary("result", program_.operands[global].type);
    statements_.push_back({.destination = global, .args = tables_.single(result), .position = position});
    return result;
  }

  void read_kind(Block& block) {
    if (in_.accept("Jump")) return;
    if (in_.accept("CReturn")) {
      block.kind = BlockKind::CReturn;
      in_.expect("{dst =");
      if (in_.some()) block.params = tables_.single(read_c_result(block.position));
      in_.expect(", frameInfo =");
      if (in_.some()) read_frame_of(block);
      in_.expect(", func =");
      block.returns_from = terms_.c_function();
    } else if (in_.accept("Func")) {
      block.kind = BlockKind::Func;
      in_.expect("{frameInfo =");
      read_frame_of(block);
    } else {
      block.kind = in_.accept("Cont") ? BlockKind::Cont : BlockKind::Handler;
      if (block.kind == BlockKind::Handler && !in_.accept("Handler")) in_.fail_expecting("a kind of block");
      in_.expect("{args =");
      read_variables(variables_);
      in_.expect(", frameInfo =");
      read_frame_of(block);
      require_packed(variables_, frame_.size, block.position);
      block.params = tables_.list(variables_);
    }
    in_.expect("}");
  }

  void read_header(Block& block) {
    in_.expect("{kind =");
    read_kind(block);
    in_.expect(", live =");
    read_variables(variables_);
    if (block.kind == BlockKind::Func) {
      require_packed(variables_, 0, block.position);
      block.params = tables_.list(variables_);
      variables_.clear();
    }
    block.live = tables_.list(variables_);
    in_.expect(", raises =");
    exits_.raises = in_.some();
    if (exits_.raises) in_.expect("()");
    in_.expect(", returns =");
    exits_.returns = in_.some();
    results_.clear();
    if (exits_.returns) read_variables(results_);
    in_.expect("}");
    require_packed(results_, 0, block.position);
    exits_.results.clear();
    for (const OperandId result : results_) exits_.results.push_back(program_.operands[result].type);
    block.exits = tables_.exits(exits_);
  }

  /// Reads a statement, or the transfer, and tells whether it was the transfer.
  bool read_line(Block& block) {
    const std::string_view word = in_.word();
    Transfer& transfer = block.transfer;
    transfer.position = in_.position_of(word.data());
    if (word == "Goto") {
      transfer.kind = Transfer::Kind::Goto;
      transfer.next = terms_.label();
    } else if (word == "switch") {
      read_switch(transfer);
    } else if (word == "Call") {
      read_call(transfer);
    } else if (word == "CCall") {
      read_c_call(transfer);
    } else if (word == "Return") {
      read_exit(transfer, Transfer::Kind::Return, "{returnsTo =");
      transfer.args = tables_.list(results_);
    } else if (word == "Raise") {
      read_exit(transfer, Transfer::Kind::Raise, "{raisesTo =");
    } else {
      read_statement(word, transfer.position);
      return false;
    }
    return true;
  }

  void read_statement(std::string_view first, Position position) {
    Statement statement{.destination = terms_.operand(first, 0), .position = position};
    in_.expect("=");
    const std::string_view word = in_.word();
    if (word.find('_') == std::string_view::npos || TermReader::is_label(word)) {
      statement.args = tables_.single(terms_.operand(word, 0));
    } else {
      const std::optional<PrimitiveId> primitive = find_primitive(word);
      if (!primitive) in_.reject(word, "an operand or a primitive");
      statement.kind = Statement::Kind::Primitive;
      statement.id = *primitive;
      statement.args = terms_.operands();
    }
    statements_.push_back(statement);
  }

  void read_switch(Transfer& transfer) {
    transfer.kind = Transfer::Kind::Switch;
    in_.expect("{test =");
    transfer.args = tables_.single(terms_.operand());
    in_.expect(", default =");
    if (in_.some()) transfer.next = terms_.label();
    in_.expect(", expect =");
    const OperandId expected = in_.some() ? terms_.operand() : kNone;
    if (expected != kNone) transfer.likely = transfer.next;
    in_.expect(", cases =");
    transfer.cases.first = next_id(program_.case_pool);
    in_.list([&] {
      in_.expect("(");
      const OperandId value = terms_.operand();
      in_.expect(",");
      program_.case_pool.push_back({value, terms_.label()});
      in_.expect(")");
      ++transfer.cases.count;
      if (value == expected) transfer.likely = program_.case_pool.back().target;
    });
    in_.expect("}");
  }

  void read_call(Transfer& transfer) {
    transfer.kind = Transfer::Kind::Call;
    in_.expect("{label =");
    transfer.callee = terms_.label();
    in_.expect(", live =");
    read_variables(variables_);
    in_.expect(", return =");
    std::uint32_t base = 0;
    if (in_.some()) {
      in_.expect("{return =");
      transfer.next = terms_.label();
      in_.expect(", handler =");
      if (in_.some()) transfer.handler = terms_.label();
      in_.expect(", size =");
      base = transfer.frame_size = in_.index();
      in_.expect("}");
    }
    in_.expect("}");
    const auto args = std::partition(variables_.begin(), variables_.end(), [&](OperandId id) {
      return program_.operands[id].kind != Operand::Kind::Slot || program_.operands[id].value < base;
    });
    transfer.saved = tables_.list(std::span(variables_.begin(), args));
    variables_.erase(variables_.begin(), args);
    require_packed(variables_, base, transfer.position);
    transfer.args = tables_.list(variables_);
  }

  void read_c_call(Transfer& transfer) {
    transfer.kind = Transfer::Kind::CCall;
    in_.expect("{args =");
    transfer.args = terms_.operands();
    in_.expect(", func =");
    transfer.callee = terms_.c_function();
    in_.expect(", return =");
    if (in_.some()) {
      in_.expect("{return =");
      transfer.next = terms_.label();
      in_.expect(", size =");
      if (in_.some()) transfer.frame_size = in_.index();
      in_.expect("}");
    }
    in_.expect("}");
  }

  void read_exit(Transfer& transfer, Transfer::Kind kind, std::string_view opening) {
    transfer.kind = kind;
    in_.expect(opening);
    variables_.clear();
    in_.list([&] { variables_.push_back(terms_.label()); }, "[]");
    transfer.arrives_at = tables_.list(variables_);
    in_.expect("}");
  }

  Scanner& in_;
  TermReader& terms_;
  Tables& tables_;
  Program& program_;
  const std::vector<std::uint32_t>& offset_indices_;
  // Kept between blocks, for their capacity.
  std::vector<Statement> statements_;
  std::vector<OperandId> variables_;
  std::vector<OperandId> results_;
  Exits exits_;
  Frame frame_;
};

/// A function may span chunks, so it is found as the blocks that are joined to a Func block by edges.
void group_functions(Program& program) {
  std::vector<BlockId> order;
  for (const Chunk& chunk : program.chunks) order.insert(order.end(), chunk.blocks.begin(), chunk.blocks.end());
  boost::disjoint_sets_with_storage<> groups(program.blocks.size());
  for (const BlockId id : order) {
    const Block& block = program.blocks[id];
    for_each_successor(program, block.transfer, [&](BlockId target) {
      if (program.blocks[target].kind != BlockKind::Func) groups.union_set(id, target);
    });
    // A handler that no call names is still installed by its function.
    for (const Statement& statement : program[block.statements]) {
      const Operand* source = statement.args.count == 1 ? &program.operands[program[statement.args][0]] : nullptr;
      if (source != nullptr && source->kind == Operand::Kind::Label &&
          program.blocks[source->value].kind == BlockKind::Handler) {
        groups.union_set(id, static_cast<BlockId>(source->value));
      }
    }
  }
  std::vector<FunctionId> function_of(program.blocks.size(), kNone);
  for (const BlockId id : order) {
    const Block& block = program.blocks[id];
    if (block.kind != BlockKind::Func) continue;
    FunctionId& function = function_of[groups.find_set(id)];
    if (function != kNone) {
      const std::string& other = program.blocks[program.functions[function].entry()].name;
      throw Error(program.source, block.position, fmt::format("functions {} and {} share a block", other, block.name));
    }
    function = next_id(program.functions);
    program.functions.push_back({{id}});
  }
  if (program.functions.empty()) throw Error(program.source, {}, "the dump has no function");
  FunctionId latest = 0;
  for (const BlockId id : order) {
    // Blocks that nothing reaches stay with their neighbours in the file.
    FunctionId& function = function_of[groups.find_set(id)];
    if (function == kNone) function = latest;
    program.blocks[id].function = latest = function;
    if (program.blocks[id].kind != BlockKind::Func) program.functions[function].blocks.push_back(id);
  }
}

}  // namespace

std::uint32_t read_frame_offsets(Scanner& in, std::vector<std::uint32_t>& offsets) {
  in.expect("{index =");
  const std::uint32_t index = in.index();
  in.expect(", offsets =");
  offsets.clear();
  in.list([&] { offsets.push_back(in.index(kMaxSlotOffset)); });
  in.expect("}");
  return index;
}

FrameIndices read_frame(Scanner& in, Frame& frame) {
  FrameIndices indices{};
  frame.position = in.position();
  in.expect("{frameOffsets =");
  indices.offsets = read_frame_offsets(in, frame.pointer_offsets);
  in.expect(", index =");
  indices.frame = in.index();
  in.expect(", kind =");
  frame.kind = in.accept("CRETURN_FRAME")   ? BlockKind::CReturn
               : in.accept("CONT_FRAME")    ? BlockKind::Cont
               : in.accept("HANDLER_FRAME") ? BlockKind::Handler
                                            : BlockKind::Func;
  if (frame.kind == BlockKind::Func && !in.accept("FUNC_FRAME")) in.fail_expecting("a kind of frame");
  in.expect(", size =");
  frame.size = in.index();
  in.expect(", sourceSeqIndex =");
  frame.source_seq = in.some() ? in.index() : kNone;
  in.expect("}");
  return indices;
}

void read_code(Scanner& in, TermReader& terms, Tables& tables, const std::vector<std::uint32_t>& offset_indices) {
  CodeReader(in, terms, tables, offset_indices).read();
  for (const Block& block : tables.program.blocks) {
    if (!block.live)
      in.fail(block.position, fmt::format("label {} is not defined; is the dump cut short?", block.name));
  }
  group_functions(tables.program);
}

}  // namespace kiloton::machine
