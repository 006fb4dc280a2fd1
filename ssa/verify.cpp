#include "ssa/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "ssa/cfg.h"
#include "ssa/print.h"

namespace kiloton::ssa {
namespace {

constexpr bool is_word(Type type) { return type <= Type::Ptr; }
constexpr Type as_argument(Type type) { return type == Type::Ptr ? Type::I64 : type; }

/// The place being checked, and the ways to complain about it.
class Cursor {
 public:
  Cursor(const Module& module, const Function& function) : module(module), function(function) {}

  template <typename... Args>
  void require(bool holds, fmt::format_string<Args...> format, Args&&... args) const {
    if (!holds) fail(fmt::format(format, std::forward<Args>(args)...));
  }

  void require_type(Value operand, Type expected) const {
    const Type found = function[operand].type;
    require(as_argument(found) == as_argument(expected), "expected {}, but operand %{} is {}", name_of(expected),
            operand, name_of(found));
  }

  void require_passed(const Values& args, const Function& receiver, const Values& params) const {
    require(args.size() == params.size(), "passes {} arguments to {} parameters", args.size(), params.size());
    for (std::size_t i = 0; i < args.size(); ++i) require_type(args[i], receiver[params[i]].type);
  }

  const Module& module;
  const Function& function;
  BlockId block = kEntry;
  Value value = kNone;

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    const std::string text = value == kNone ? "" : fmt::format(", `{}`", print(module, function, value));
    throw VerifyError(fmt::format("ill-formed SSA in {}, block ^{}{}: {}", function.name, block, text, problem));
  }
};

void check_conversion(const Cursor& at, const Inst& inst) {
  const Type from = at.function[inst.args[0]].type;
  const Type to = inst.type;
  bool legal = false;
  switch (inst.op) {
    case Op::ExtendS:
    case Op::ExtendU:
      legal = is_word(from) && is_word(to) && bits_of(from) < bits_of(to);
      break;
    case Op::Truncate:
      legal = is_word(from) && is_word(to) && bits_of(from) > bits_of(to);
      break;
    case Op::Bitcast:
      legal = is_real(from) != is_real(to) && bits_of(from) == bits_of(to);
      break;
    case Op::SignedToReal:
    case Op::UnsignedToReal:
      legal = is_word(from) && is_real(to);
      break;
    case Op::RealToReal:
      legal = is_real(from) && is_real(to) && from != to;
      break;
    default:
      legal = is_real(from) && is_word(to);
  }
  at.require(legal, "cannot convert {} to {}", name_of(from), name_of(to));
}

void check_arithmetic(const Cursor& at, const Inst& inst) {
  const Type type = has(inst.op, kCompares) ? as_argument(at.function[inst.args[0]].type) : inst.type;
  const bool wants_real = inst.op >= Op::FAdd && inst.op <= Op::FLe;
  const bool is_shift = inst.op >= Op::Shl && inst.op <= Op::Ror;
  const bool counts_bits = inst.op >= Op::PopCount && inst.op <= Op::ByteSwap;
  const unsigned narrowest = inst.op == Op::MulHighS || inst.op == Op::MulHighU ? 64 : counts_bits ? 32 : 8;
  at.require(is_real(type) == wants_real && bits_of(type) >= narrowest, "is not defined on {}", name_of(type));
  at.require_type(inst.args[0], type);
  if (inst.args.size() > 1) at.require_type(inst.args[1], is_shift ? Type::I32 : type);
}

void check_access(const Cursor& at, const Inst& inst) {
  const std::size_t address_parts = inst.scale != 0 ? 2 : 1;
  const std::size_t arity = address_parts + (inst.op == Op::Store ? 1 : 0);
  at.require(inst.args.size() == arity, "expected {} operands, found {}", arity, inst.args.size());
  at.require(inst.scale <= 8 && std::popcount(inst.scale) <= 1, "the scale must be 1, 2, 4 or 8");
  for (std::size_t i = 0; i < address_parts; ++i) at.require_type(inst.args[i], Type::I64);
}

void check_allocation(const Cursor& at, const Inst& inst) {
  at.require(inst.type == Type::Ptr, "must give a ptr");
  at.require(inst.aux < at.module.object_types.size(), "there is no such object type");
  if (inst.op == Op::AllocateSequence) {
    for (const Value arg : inst.args) at.require_type(arg, Type::I64);
    return;
  }
  const std::int64_t room = inst.imm - KT_NORMAL_PREFIX;
  at.require(room >= 0 && room % KT_OBJECT_ALIGNMENT == 0, "the size must hold a header, and be aligned");
  at.require(inst.args.size() % 2 == 0, "the operands must be pairs of an offset and a value");
  for (std::size_t i = 0; i < inst.args.size(); i += 2) {
    const Inst& offset = at.function[inst.args[i]];
    at.require(offset.op == Op::Const, "the offset of field {} is not a constant", i / 2);
    at.require(offset.imm >= 0 && offset.imm <= room - bytes_of(at.function[inst.args[i + 1]].type),
               "field {} lies outside the object", i / 2);
  }
}

void check_switch(const Cursor& at, const Inst& inst) {
  at.require(!inst.args.empty() && is_word(at.function[inst.args[0]].type), "needs a word to test");
  std::vector<std::int64_t> cases;
  for (std::size_t i = 1; i < inst.args.size(); ++i) {
    at.require(at.function.is_constant(inst.args[i]), "case {} is not a constant", i - 1);
    at.require_type(inst.args[i], at.function[inst.args[0]].type);
    cases.push_back(at.function[inst.args[i]].imm);
  }
  std::sort(cases.begin(), cases.end());
  at.require(std::adjacent_find(cases.begin(), cases.end()) == cases.end(), "a case is repeated");
}

void check_c_call(const Cursor& at, const Inst& inst) {
  at.require(inst.aux < at.module.c_functions.size(), "there is no such C function");
  const CFunction& callee = at.module.c_functions[inst.aux];
  const std::size_t first = callee.symbol == kNone ? 1 : 0;
  at.require(inst.args.size() == first + callee.params.size(), "expected {} operands, found {}",
             first + callee.params.size(), inst.args.size());
  for (std::size_t i = 0; i < inst.args.size(); ++i) {
    at.require_type(inst.args[i], i < first ? Type::I64 : callee.params[i - first].type);
  }
}

void check_inline_asm(const Cursor& at, const Inst& inst) {
  at.require(inst.aux < at.module.inline_asms.size(), "there is no such assembly text");
  const auto& constraints = at.module.inline_asms[inst.aux].arguments;
  at.require(inst.args.size() == constraints.size(), "expected {} operands, found {}", constraints.size(),
             inst.args.size());
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    if (constraints[i] == InlineAsm::Constraint::Memory) at.require_type(inst.args[i], Type::I64);
    at.require(constraints[i] != InlineAsm::Constraint::Immediate || has(at.function[inst.args[i]].op, kFloating),
               "operand {} must be a constant", i);
  }
}

void check_result(const Cursor& at, const Inst& inst) {
  if (inst.op == Op::InlineAsm) return;
  const bool gives_value = inst.op == Op::Fetch || has(inst.op, kChecked) || !has(inst.op, kEffect | kTerminator);
  at.require(gives_value == (inst.type != Type::None), "must give {} value", gives_value ? "a" : "no");
  at.require(!has(inst.op, kCompares) || inst.type == Type::I32, "a test must give an i32");
  const bool may_point = inst.op == Op::Copy || inst.op == Op::Select || inst.op == Op::Load || inst.op == Op::Fetch ||
                         inst.op == Op::Allocate || inst.op == Op::AllocateSequence;
  at.require(may_point || inst.type != Type::Ptr, "arithmetic cannot give a ptr");
}

void check_types(const Cursor& at, const Inst& inst) {
  const int arity = info(inst.op).arity;
  at.require(arity == kAnyArity || std::cmp_equal(arity, inst.args.size()), "expected {} operands, found {}", arity,
             inst.args.size());
  check_result(at, inst);
  if (inst.op >= Op::ExtendS && inst.op <= Op::RealToReal) return check_conversion(at, inst);
  switch (inst.op) {
    case Op::Copy:
      return at.require_type(inst.args[0], inst.type);
    case Op::Select:
      at.require(!is_real(inst.type), "is not defined on reals");
      at.require_type(inst.args[0], Type::I32);
      at.require_type(inst.args[1], inst.type);
      return at.require_type(inst.args[2], inst.type);
    case Op::Load:
    case Op::Store:
      return check_access(at, inst);
    case Op::Poll:
      return;
    case Op::Prefetch:
    case Op::HeapExhausted:
    case Op::Touch:
      return at.require_type(inst.args[0], Type::I64);
    case Op::Allocate:
    case Op::AllocateSequence:
      return check_allocation(at, inst);
    case Op::InlineAsm:
      return check_inline_asm(at, inst);
    case Op::Branch:
      return at.require_type(inst.args[0], Type::I32);
    case Op::Switch:
      return check_switch(at, inst);
    case Op::CallC:
      return check_c_call(at, inst);
    case Op::Call:
    case Op::TailCall:
      return at.require(inst.aux < at.module.functions.size(), "there is no such function");
    case Op::Return:
      return at.require(at.function.may_return, "the function is marked as never returning");
    case Op::Raise:
      return at.require(at.function.may_raise, "the function is marked as never raising");
    case Op::Shelve:
    case Op::Fetch:
    case Op::Jump:
    case Op::Trap:
    case Op::Unreachable:
      return;
    default:
      return check_arithmetic(at, inst);
  }
}

/// Cfg follows edges blindly, so this comes first.
void check_reachable_shape(Cursor& at) {
  const Function& function = at.function;
  at.require(!function.blocks.empty(), "there is no entry block");
  std::vector<bool> seen(function.blocks.size());
  for (std::vector<BlockId> pending = {kEntry}; !pending.empty();) {
    at.block = pending.back();
    pending.pop_back();
    at.require(function.blocks[at.block].terminator != kNone, "has no terminator");
    for (const Edge& edge : function.blocks[at.block].edges) {
      at.require(edge.target < function.blocks.size(), "leads to ^{}, which does not exist", edge.target);
      at.require(edge.target != kEntry, "leads to the entry block");
      if (!seen[edge.target]) pending.push_back(edge.target);
      seen[edge.target] = true;
    }
  }
}

class FlowChecker {
 public:
  explicit FlowChecker(Cursor& at)
      : at_(at), function_(at.function), cfg_(function_), dominators_(cfg_), places_(function_.values.size()) {}

  void run() {
    for (const BlockId block : cfg_.order()) place_definitions(block);
    for (const BlockId block : cfg_.order()) {
      at_.block = block;
      for (const Value value : function_.blocks[block].insts) check_inst(value);
      check_inst(function_.blocks[block].terminator);
      check_edges(function_.blocks[block]);
    }
  }

 private:
  struct Place {
    BlockId block = kNone;
    std::uint32_t position = 0;
  };

  void place_definitions(BlockId id) {
    const Block& block = function_.blocks[id];
    const std::size_t last = block.params.size() + block.insts.size();
    at_.block = id;
    std::uint32_t position = 0;
    for_each_definition(block, [&](Value value) {
      at_.value = value;
      at_.require(value < places_.size(), "there is no such value");
      at_.require(places_[value].block == kNone, "is also in block ^{}", places_[value].block);
      const Inst& inst = function_[value];
      at_.require(!has(inst.op, kFloating) && (inst.op == Op::Param) == (position < block.params.size()) &&
                      has(inst.op, kTerminator) == (position == last),
                  "does not belong at this place in a block");
      at_.require(inst.op != Op::Param || inst.type != Type::None, "a parameter needs a type");
      places_[value] = {id, position++};
    });
  }

  void check_use(Value operand, std::uint32_t position) const {
    at_.require(operand < places_.size(), "an operand does not exist");
    const Inst& inst = function_[operand];
    at_.require(inst.type != Type::None, "operand %{} gives no value", operand);
    if (inst.op == Op::Const) {
      return at_.require(inst.imm == sign_extend(inst.imm, inst.type), "a constant is not sign-extended");
    }
    if (inst.op == Op::Address) return at_.require(inst.aux < at_.module.symbols.size(), "there is no such symbol");
    const Place place = places_[operand];
    at_.require(place.block != kNone, "operand %{} is not defined in a reachable block", operand);
    at_.require(place.block == at_.block ? place.position < position : dominators_.dominates(place.block, at_.block),
                "the definition of %{} in ^{} does not dominate this use", operand, place.block);
  }

  void check_inst(Value value) {
    at_.value = value;
    for (const Value operand : function_[value].args) check_use(operand, places_[value].position);
    check_types(at_, function_[value]);
  }

  static std::size_t expected_edges(const Inst& inst, std::size_t found) {
    if (inst.op == Op::Switch) return inst.args.size();
    if (inst.op == Op::Call) return std::clamp<std::size_t>(found, 1, 2);
    if (inst.op == Op::Branch || has(inst.op, kChecked)) return 2;
    return inst.op == Op::Jump || inst.op == Op::CallC ? 1 : 0;
  }

  void check_edges(const Block& block) const {
    const Inst& inst = function_[block.terminator];
    const std::size_t expected = expected_edges(inst, block.edges.size());
    at_.require(block.edges.size() == expected, "expected {} edges, found {}", expected, block.edges.size());
    for (const Edge& edge : block.edges) {
      if (inst.op == Op::Call || inst.op == Op::CallC) {
        check_landing(inst, edge);
        continue;
      }
      for (const Value arg : edge.args) check_use(arg, kNone);
      at_.require_passed(edge.args, function_, function_.blocks[edge.target].params);
    }
  }

  void check_landing(const Inst& call, const Edge& edge) const {
    at_.require(edge.args.empty(), "the edge to landing ^{} carries arguments", edge.target);
    at_.require(cfg_.predecessors(edge.target).size() == 1, "landing ^{} has another predecessor", edge.target);
    const Values& params = function_.blocks[edge.target].params;
    if (call.op != Op::CallC || params.empty()) return;
    const Type result = at_.module.c_functions[call.aux].result.type;
    at_.require(params.size() == 1 && as_argument(function_[params[0]].type) == as_argument(result),
                "landing ^{} does not fit the result, which is {}", edge.target, name_of(result));
  }

  Cursor& at_;
  const Function& function_;
  Cfg cfg_;
  Dominators dominators_;
  std::vector<Place> places_;
};

/// The types that every Return, or every Raise, of a function's own body begins with. Empty if it has none.
using Delivered = std::optional<std::vector<Type>>;

Delivered delivered_by(const Function& function, const Cfg& cfg, Op exit) {
  Delivered common;
  for (const BlockId block : cfg.order()) {
    const Inst& inst = function.terminator(block);
    if (inst.op != exit) continue;
    std::vector<Type> types;
    for (const Value arg : inst.args) types.push_back(as_argument(function[arg].type));
    if (common)
      types.erase(std::mismatch(types.begin(), types.end(), common->begin(), common->end()).first, types.end());
    common = std::move(types);
  }
  return common;
}

void check_delivery(const Cursor& at, BlockId landing, const Delivered& types) {
  if (!types) return;
  const Values& params = at.function.blocks[landing].params;
  at.require(params.size() <= types->size(), "landing ^{} takes {} values, but the callee gives {}", landing,
             params.size(), types->size());
  for (std::size_t i = 0; i < params.size(); ++i) at.require_type(params[i], (*types)[i]);
}

}  // namespace

void verify(const Module& module, const Function& function) {
  Cursor at(module, function);
  check_reachable_shape(at);
  FlowChecker(at).run();
}

void verify_calls(const Module& module) {
  std::vector<std::array<Delivered, 2>> delivered;  // in the order of a call's edges
  for (const Function& function : module.functions) {
    const Cfg cfg(function);
    delivered.push_back({delivered_by(function, cfg, Op::Return), delivered_by(function, cfg, Op::Raise)});
  }
  for (const Function& function : module.functions) {
    const Cfg cfg(function);
    Cursor at(module, function);
    for (const BlockId id : cfg.order()) {
      const Block& block = function.blocks[id];
      const Inst& call = function[block.terminator];
      if (call.op != Op::Call && call.op != Op::TailCall) continue;
      at.block = id;
      at.value = block.terminator;
      const Function& callee = module.functions[call.aux];
      at.require_passed(call.args, callee, callee.blocks[kEntry].params);
      for (std::size_t i = 0; i < block.edges.size(); ++i) {
        check_delivery(at, block.edges[i].target, delivered[call.aux][i]);
      }
    }
  }
}

void verify(const Module& module) {
  for (const Function& function : module.functions) verify(module, function);
  verify_calls(module);
}

}  // namespace kiloton::ssa
