#include <algorithm>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

std::string_view describe(BlockKind kind) {
  constexpr std::string_view kDescriptions[] = {"a plain block", "a function", "a continuation", "a handler",
                                                "a return from C"};
  return kDescriptions[static_cast<unsigned>(kind)];
}

class TransferChecker {
 public:
  TransferChecker(CodeChecker& code, const Block& block)
      : code_(code),
        at_(code.at),
        program_(at_.program),
        block_(block),
        transfer_(block.transfer),
        exits_(program_.exits[block.exits]) {}

  void check() {
    code_.at.for_each_argument(transfer_.args, [&](OperandId arg, std::size_t) { code_.read(arg); });
    switch (transfer_.kind) {
      case Transfer::Kind::Goto:
        enter(transfer_.next, BlockKind::Jump);
        break;
      case Transfer::Kind::Switch:
        return check_switch();
      case Transfer::Kind::Call:
        return check_call();
      case Transfer::Kind::CCall:
        return check_c_call();
      case Transfer::Kind::Return:
        return check_return();
      case Transfer::Kind::Raise:
        if (!exits_.raises) at_.fail("this function is declared not to raise");
        for (const BlockId handler : program_[transfer_.arrives_at.value_or(Range<BlockId>{})])
          block_of_kind(handler, BlockKind::Handler);
        break;
      case Transfer::Kind::Trap:
      case Transfer::Kind::Unreachable:
        break;
    }
  }

 private:
  TypeId type_of(OperandId id) const { return program_.operands[id].type; }

  const Block& block_of_kind(BlockId id, BlockKind kind) const {
    const Block& target = program_.blocks[id];
    if (target.kind != kind) at_.fail("expected {}, but {} is {}", describe(kind), target.name, describe(target.kind));
    return target;
  }

  void require_fit(TypeId found, TypeId expected, std::string_view item, std::size_t i, std::string_view owner) const {
    if (!at_.is_subtype(found, expected))
      at_.mismatch(found, at_.type(expected), fmt::format("{} {} of {}", item, i + 1, owner));
  }

  /// `expected` maps a position to a type, here and in the next.
  template <typename Expected>
  void require_results(const std::vector<TypeId>& found, const Expected& expected, std::string_view owner) const {
    for (std::size_t i = 0; i < found.size(); ++i) require_fit(found[i], expected(i), "result", i, owner);
  }

  template <typename Expected>
  void require_passed(const Expected& expected, std::string_view item, std::string_view owner) const {
    code_.at.for_each_argument(
        transfer_.args, [&](OperandId arg, std::size_t i) { require_fit(type_of(arg), expected(i), item, i, owner); });
  }

  auto types_of(Range<OperandId> operands) const {
    return [this, operands](std::size_t i) { return type_of(program_[operands][i]); };
  }

  static auto types_in(const std::vector<TypeId>& types) {
    return [&types](std::size_t i) { return types[i]; };
  }

  /// That this block may leave its function in every way that `target` may.
  void require_exits(const Block& target) const {
    if (target.exits == block_.exits) return;
    const Exits& inner = program_.exits[target.exits];
    require_may_raise(target);
    if (!inner.returns) return;
    if (!exits_.returns) at_.fail("{} may return, but this function is declared not to", target.name);
    at_.require_count(inner.results.size(), exits_.results.size(), "result", target.name);
    require_results(inner.results, types_in(exits_.results), target.name);
  }

  void require_may_raise(const Block& target) const {
    if (program_.exits[target.exits].raises && !exits_.raises)
      at_.fail("{} may raise, but this function is declared not to", target.name);
  }

  void require_defined(Range<OperandId> variables) const {
    for (const OperandId variable : program_[variables]) {
      code_.operands.check(variable);
      code_.definitions.use(variable);
    }
  }

  const Block& enter(BlockId id, BlockKind kind) const {
    const Block& target = block_of_kind(id, kind);
    if (target.function != block_.function) at_.fail("{} is in another function", target.name);
    require_exits(target);
    if (target.live) require_defined(*target.live);
    return target;
  }

  void check_switch() const {
    const TypeId test = type_of(program_[transfer_.args][0]);
    if (program_.is_objptr(test) || program_.types[test].kind == Type::Kind::Real)
      at_.mismatch(test, "a word", "the test of a switch");
    if (transfer_.cases.count == 0 && transfer_.next == kNone) at_.fail("a switch needs a case or a default");
    const Operand* previous = nullptr;
    for (const Case& each : program_[transfer_.cases]) {
      const Operand& value = program_.operands[each.value];
      const Type& type = program_.types[value.type];
      if (value.kind != Operand::Kind::Constant || type.kind != Type::Kind::Word ||
          type.bits != program_.types[test].bits) {
        at_.fail("expected a constant of {} bits for a case, found {}", program_.types[test].bits,
                 at_.operand(each.value));
      }
      if (previous != nullptr &&
          static_cast<std::uint64_t>(previous->value) >= static_cast<std::uint64_t>(value.value)) {
        at_.fail("case {} is {}", at_.operand(each.value),
                 previous->value == value.value ? "repeated" : "out of order");
      }
      previous = &value;
    }
    if (transfer_.next == kNone) check_coverage(at_, block_);
    std::vector<BlockId> targets;
    for_each_successor(program_, transfer_, [&](BlockId target) { targets.push_back(target); });
    std::sort(targets.begin(), targets.end());
    std::for_each(targets.begin(), std::unique(targets.begin(), targets.end()),
                  [&](BlockId id) { enter(id, BlockKind::Jump); });
  }

  std::uint32_t frame_size(const Block& block) const {
    return block.frame == kNone ? kNone : program_.frames[block.frame].size;
  }

  void require_frame_size(const Block& target) const {
    const auto show = [](std::uint32_t size) { return size == kNone ? "none" : fmt::format("{} bytes", size); };
    if (frame_size(target) != transfer_.frame_size) {
      at_.fail("expected the frame of {}, which is {}, found {}", target.name, show(frame_size(target)),
               show(transfer_.frame_size));
    }
  }

  void check_handler(const Block& continuation) const {
    const Block& handler = enter(transfer_.handler, BlockKind::Handler);
    if (handler.frame != kNone && frame_size(handler) >= frame_size(continuation)) {
      at_.fail("the frame of handler {} is not smaller than that of the call", handler.name);
    }
    if (!handler.live || !continuation.live) return;
    std::vector<OperandId> kept(program_[*continuation.live].begin(), program_[*continuation.live].end());
    std::sort(kept.begin(), kept.end());
    for (const OperandId variable : program_[*handler.live]) {
      if (!std::binary_search(kept.begin(), kept.end(), variable)) {
        at_.fail("{} is live in handler {} but not in continuation {}", at_.operand(variable), handler.name,
                 continuation.name);
      }
    }
  }

  void check_call() const {
    const Block& callee = block_of_kind(transfer_.callee, BlockKind::Func);
    at_.require_count(transfer_.args.count, callee.params.count, "argument", callee.name);
    require_passed(types_of(callee.params), "argument", callee.name);
    require_defined(transfer_.saved);
    if (transfer_.next == kNone) {
      if (transfer_.handler != kNone) at_.fail("a tail call cannot have a handler");
      return require_exits(callee);
    }
    const Block& continuation = enter(transfer_.next, BlockKind::Cont);
    if (transfer_.frame_size != kNone) require_frame_size(continuation);
    if (const Exits& exits = program_.exits[callee.exits]; exits.returns) {
      at_.require_count(continuation.params.count, exits.results.size(), "result", callee.name);
      require_results(exits.results, types_of(continuation.params), callee.name);
    }
    if (transfer_.handler == kNone) return require_may_raise(callee);
    check_handler(continuation);
  }

  void check_c_call() const {
    const CFunction& callee = program_.c_functions[transfer_.callee];
    const std::string_view name =
        callee.symbol == kNone ? std::string_view("the C function") : program_.symbols[callee.symbol].name;
    if (!code_.checked_c_functions[transfer_.callee]) check_c_function(code_, callee);
    code_.checked_c_functions[transfer_.callee] = true;
    at_.require_count(transfer_.args.count, callee.args.size(), "argument", name);
    require_passed(types_in(callee.args), "argument", name);
    if (transfer_.next == kNone) return;
    const Block& target = enter(transfer_.next, BlockKind::CReturn);
    if (target.params.count != 0) {
      at_.require_count(target.params.count, callee.result == kUnit ? 0 : 1, "result", name);
      at_.require_subtype(callee.result, type_of(program_[target.params][0]), "the result of the C call");
    }
    if (target.returns_from == kNone) return;
    if (target.returns_from != transfer_.callee) at_.fail("{} is the return from another C function", target.name);
    require_frame_size(target);
    if (target.frame == kNone && (callee.has(CFunction::kMayCollect) || program_.source_maps)) {
      at_.fail("the call of {} needs a frame, since it may collect or is profiled", name);
    }
  }

  void check_return() const {
    if (!exits_.returns) at_.fail("this function is declared not to return");
    at_.require_count(transfer_.args.count, exits_.results.size(), "result", "this function");
    require_passed(types_in(exits_.results), "result", "this function");
    for (const BlockId id : program_[transfer_.arrives_at.value_or(Range<BlockId>{})]) {
      const Block& target = block_of_kind(id, BlockKind::Cont);
      at_.require_count(transfer_.args.count, target.params.count, "result", target.name);
    }
  }

  CodeChecker& code_;
  const Cursor& at_;
  const Program& program_;
  const Block& block_;
  const Transfer& transfer_;
  const Exits& exits_;
};

}  // namespace

void check_transfer(CodeChecker& code, const Block& block) {
  code.at.position = block.transfer.position;
  TransferChecker(code, block).check();
}

}  // namespace kiloton::machine::checking
