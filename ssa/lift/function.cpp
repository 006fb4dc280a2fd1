// Blocks are lifted as they are reached. MLton's heap, stack and signal checks are folded to "passes" on the way, so
// the calls of the collector behind them are never reached.

#include <algorithm>

#include "ssa/lift/operands.h"

namespace kiloton::ssa::lifting {
namespace {

using machine::Operation;
using machine::StateField;
using machine::Statement;
using machine::Transfer;

class FunctionLifter {
 public:
  FunctionLifter(const Context& context, const Module& module, std::vector<BlockId>& blocks)
      : context_(context),
        program_(context.program),
        module_(module),
        blocks_(blocks),
        out_(function_, kEntry),
        operands_(context, out_) {}

  Function lift(const machine::Function& source) && {
    const machine::Block& entry = program_.blocks[source.entry()];
    function_.name = entry.name;
    if (context_.origins) function_.origin = context_.origins->of(entry, entry.position);
    function_.may_raise = program_.exits[entry.exits].raises;
    function_.may_return = program_.exits[entry.exits].returns;
    function_.blocks.reserve(source.blocks.size());
    out_.block = function_.add_block();
    receive(entry);
    lift_block(entry);
    while (!pending_.empty()) {
      const machine::BlockId id = pending_.back();
      pending_.pop_back();
      out_.block = blocks_[id];
      lift_block(program_.blocks[id]);
    }
    // Shelves would hide values from the optimiser, and parameters cost no more than live lists took to read.
    operands_.finish(has_live_lists(program_, source) ? SIZE_MAX : module_.shelf_reach);
    function_.values.shrink_to_fit();
    function_.blocks.shrink_to_fit();
    return std::move(function_);
  }

 private:
  BlockId reach(machine::BlockId id) {
    if (blocks_[id] == kNone) {
      blocks_[id] = function_.add_block();
      pending_.push_back(id);
    }
    return blocks_[id];
  }

  void go_to(machine::BlockId id) {
    const BlockId target = reach(id);
    function_.jump(out_.block, target);
  }

  void receive(const machine::Block& block) {
    for (const machine::OperandId param : program_[block.params]) {
      operands_.write(param, function_.add_param(out_.block, operands_.type_of(param)));
    }
  }

  void lift_block(const machine::Block& block) {
    for (const Statement& statement : program_[block.statements]) {
      const Value value = lift_statement(statement);
      if (statement.destination != kNone) operands_.write(statement.destination, value);
      note_origin(block, statement.position);
    }
    lift_transfer(block.transfer);
    note_origin(block, block.transfer.position);
  }

  /// Marks the values made since the last call.
  void note_origin(const machine::Block& block, machine::Position position) {
    if (!context_.origins) return;
    const Origin origin = context_.origins->of(block, position);
    for (; first_unmarked_ < function_.values.size(); ++first_unmarked_) function_[first_unmarked_].origin = origin;
  }

  Value lift_statement(const Statement& statement) {
    switch (statement.kind) {
      case Statement::Kind::Move:
        return operands_.read(program_[statement.args][0]);
      case Statement::Kind::New:
        return statement.args.count == 0 ? new_object(statement) : new_sequence(statement);
      case Statement::Kind::Asm: {
        const Type type = statement.destination == kNone ? Type::None : operands_.type_of(statement.destination);
        return function_.append(
            out_.block,
            {.op = Op::InlineAsm, .type = type, .aux = statement.id, .args = operands_.read(statement.args)});
      }
      case Statement::Kind::Primitive:
        break;
    }
    const auto args = program_[statement.args];
    const Operation operation = machine::primitives()[statement.id].operation;
    if (const Value known = fold_check(operation, args); known != kNone) return known;
    return lift_primitive(
        context_, out_, statement.id,
        operation == Operation::Tag ? Values{operands_.header(args[0])} : operands_.read(statement.args));
  }

  /// The free space is taken to be as large as a word can say, so that no request exceeds it.
  Value fold_check(Operation operation, std::span<const machine::OperandId> args) {
    const machine::Operand& first = program_.operands[args[0]];
    if (operation == Operation::PointerDiff && first.is(StateField::LimitPlusSlop)) return out_.word(UINT64_MAX);
    const bool tests_limit = (operation == Operation::PointerLess || operation == Operation::PointerEqual) &&
                             (first.is(StateField::Limit) || first.is(StateField::StackLimit));
    return tests_limit ? function_.constant(Type::I32, 0) : kNone;
  }

  std::int64_t bytes_of_new(const Statement& statement, std::uint64_t length) const {
    return static_cast<std::int64_t>(object_bytes(program_.object_types[statement.id], length, KT_OBJECT_ALIGNMENT));
  }

  Value new_object(const Statement& statement) {
    Inst allocate{.op = Op::Allocate, .type = Type::Ptr, .aux = statement.id, .imm = bytes_of_new(statement, 1)};
    for (const machine::Init& init : program_[statement.inits]) {
      allocate.args.push_back(out_.word(init.offset));
      allocate.args.push_back(operands_.read(init.value));
    }
    return function_.append(out_.block, std::move(allocate));
  }

  Value new_sequence(const Statement& statement) {
    const Value length = operands_.read(program_[statement.args][0]);
    const auto inits = program_[statement.inits];
    if (inits.empty() && !function_.is_constant(length, 0)) {
      const Value header = out_.word(machine::header_of(statement.id));
      return out_.call_c(context_.sequence_allocate, {function_.address(context_.state), out_.word(0), length, header},
                         Type::Ptr);
    }
    // The values come first, so that nothing stands between the allocation and its stores.
    Values values;
    for (const machine::Init& init : inits) values.push_back(operands_.read(init.value));
    const Value bytes = out_.word(bytes_of_new(statement, function_[length].imm));
    const Value sequence = function_.append(
        out_.block, {.op = Op::AllocateSequence, .type = Type::Ptr, .aux = statement.id, .args = {bytes, length}});
    for (std::size_t i = 0; i < inits.size(); ++i) {
      function_.append(out_.block,
                       {.op = Op::Store, .aux = kUnknownRegion, .imm = inits[i].offset, .args = {sequence, values[i]}});
    }
    return sequence;
  }

  void lift_transfer(const Transfer& transfer) {
    switch (transfer.kind) {
      case Transfer::Kind::Goto:
        return go_to(transfer.next);
      case Transfer::Kind::Switch:
        return lift_switch(transfer);
      case Transfer::Kind::Call:
        return lift_call(transfer);
      case Transfer::Kind::CCall:
        return lift_c_call(transfer);
      case Transfer::Kind::Return:
        return leave(Op::Return, operands_.read(transfer.args));
      case Transfer::Kind::Raise:
        return leave(Op::Raise, operands_.read(transfer.args));
      case Transfer::Kind::Trap:
        return leave(Op::Trap);
      case Transfer::Kind::Unreachable:
        return leave(Op::Unreachable);
    }
  }

  void leave(Op op, Values args = {}) { function_.terminate(out_.block, {.op = op, .args = std::move(args)}); }

  Edge edge_to(machine::BlockId target, const Transfer& transfer) {
    if (transfer.likely == kNone) return {reach(target)};
    return {reach(target), {}, target == transfer.likely ? Likelihood::Likely : Likelihood::Unlikely};
  }

  void lift_switch(const Transfer& transfer) {
    Value test = operands_.read(program_[transfer.args][0]);
    auto cases = program_[transfer.cases];
    const machine::BlockId otherwise = transfer.next != kNone ? transfer.next : cases.back().target;
    if (transfer.next == kNone) cases = cases.first(cases.size() - 1);
    if (cases.empty() || function_.is_constant(test)) {
      const auto taken =
          std::find_if(cases.begin(), cases.end(), [&](machine::Case c) { return operands_.read(c.value) == test; });
      return go_to(taken == cases.end() ? otherwise : taken->target);
    }
    Inst inst{.op = Op::Switch, .args = {test}};
    decltype(Block::edges) edges;
    for (const machine::Case& each : cases) {
      inst.args.push_back(operands_.read(each.value));
      edges.push_back(edge_to(each.target, transfer));
    }
    edges.push_back(edge_to(otherwise, transfer));
    if (transfer.next == kNone && cases.size() >= kLeastForTable) {
      // The table then needs no test of its bounds.
      inst.args.push_back(operands_.read(program_[transfer.cases].back().value));
      edges.push_back({function_.add_block()});
      function_.terminate(edges.back().target, {.op = Op::Unreachable});
    }
    if (cases.size() == 1) {
      if (out_.type_of(test) == Type::I32 && function_.is_constant(inst.args[1], 0)) {
        std::swap(edges[0], edges[1]);
      } else {
        test = out_.emit(Op::Eq, Type::I32, inst.args);
      }
      inst = {.op = Op::Branch, .args = {test}};
    }
    function_.terminate(out_.block, std::move(inst));
    function_.blocks[out_.block].edges = std::move(edges);
  }

  std::uint32_t source_seq(const Transfer& call) const {
    const std::uint32_t seq = call.next == kNone ? kNone : program_.blocks[call.next].source_seq;
    return seq == kNone ? 0 : seq;
  }

  void lift_call(const Transfer& transfer) {
    const BlockId from = out_.block;
    function_.terminate(from, {.op = transfer.next == kNone ? Op::TailCall : Op::Call,
                               .aux = program_.blocks[transfer.callee].function,
                               .imm = source_seq(transfer),
                               .args = operands_.read(transfer.args)});
    for_each_successor(program_, transfer, [&](machine::BlockId target) {
      out_.block = function_.add_block();
      function_.blocks[from].edges.push_back({out_.block});
      receive(program_.blocks[target]);
      go_to(target);
    });
  }

  void lift_c_call(const Transfer& transfer) {
    const Import import = context_.imports[transfer.callee];
    if (import.kind == Import::Kind::Trap) return leave(Op::Trap);
    if (import.kind == Import::Kind::Unreachable) return leave(Op::Unreachable);
    const auto results = transfer.next == kNone ? std::span<const machine::OperandId>()
                                                : program_[program_.blocks[transfer.next].params];
    const Type type = results.empty() ? Type::None : operands_.type_of(results[0]);
    Values args = operands_.read(transfer.args);
    Value result = kNone;
    if (import.kind == Import::Kind::Primitive) {
      result = lift_primitive(context_, out_, import.id, std::move(args));
      if (!results.empty()) result = out_.resize(result, type);
    } else {
      const std::uint32_t ensured = program_.c_functions[transfer.callee].ensures_bytes_free;
      if (ensured != kNone) args[ensured] = out_.word(0);
      // Only a suspending call has a frame from which the profiler can learn where it was made.
      const bool allocates = module_.c_functions[import.id].kind == CKind::Allocating;
      if (transfer.next != kNone && (context_.samples_time || (allocates && program_.source_maps))) {
        operands_.write(StateField::SourceSeq, function_.constant(Type::I32, source_seq(transfer)));
      }
      result = out_.call_c(import.id, std::move(args), type, source_seq(transfer));
    }
    if (transfer.next == kNone) return leave(Op::Unreachable);
    if (!results.empty()) operands_.write(results[0], result);
    go_to(transfer.next);
  }

  const Context& context_;
  const machine::Program& program_;
  const Module& module_;
  std::vector<BlockId>& blocks_;
  Function function_;
  Writer out_;
  Operands operands_;
  std::vector<machine::BlockId> pending_;
  Value first_unmarked_ = 0;
};

}  // namespace

Function lift_function(const Context& context, const Module& module, machine::FunctionId id,
                       std::vector<BlockId>& blocks) {
  return FunctionLifter(context, module, blocks).lift(context.program.functions[id]);
}

}  // namespace kiloton::ssa::lifting
