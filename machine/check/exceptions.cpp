// A function does not declare what it raises. Functions that pass exceptions on to one another form a group. All raises
// of a group must carry values of the same sizes, and each handler of a call into the group takes the first few of
// them.

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

struct Group {
  const Transfer* first_raise = nullptr;
  std::vector<std::vector<TypeId>> raised;  // the distinct types at each position
};

void add_raise(const Cursor& at, Group& group, const Transfer& raise) {
  const Program& program = at.program;
  if (group.first_raise == nullptr) group = {&raise, std::vector<std::vector<TypeId>>(raise.args.count)};
  const auto first = program[group.first_raise->args];
  const auto args = program[raise.args];
  const auto same_size = [&](OperandId a, OperandId b) {
    const Type& x = program.type_of(a);
    const Type& y = program.type_of(b);
    return x.bits == y.bits && (x.kind == Type::Kind::Real) == (y.kind == Type::Kind::Real);
  };
  if (!std::equal(args.begin(), args.end(), first.begin(), first.end(), same_size)) {
    at.fail("this raise and the one on line {} may meet one handler, but carry different kinds of value",
            group.first_raise->position.line);
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    std::vector<TypeId>& types = group.raised[i];
    const TypeId type = program.operands[args[i]].type;
    if (const auto place = std::lower_bound(types.begin(), types.end(), type); place == types.end() || *place != type)
      types.insert(place, type);
  }
}

void check_handler(const Cursor& at, const Group& group, const Block& handler) {
  if (group.first_raise == nullptr) return;
  const auto params = at.program[handler.params];
  if (params.size() > group.raised.size())
    at.require_count(params.size(), group.raised.size(), "parameter", "handler " + handler.name);
  for (std::size_t i = 0; i < params.size(); ++i) {
    for (const TypeId type : group.raised[i])
      at.require_subtype(type, at.program.operands[params[i]].type, "a value raised to the handler");
  }
}

}  // namespace

void check_exceptions(Cursor& at) {
  const Program& program = at.program;
  boost::disjoint_sets_with_storage<> sets(program.functions.size());
  const auto each_transfer = [&](Transfer::Kind kind, const auto& visit) {
    for (at.block = 0; at.block < program.blocks.size(); ++at.block) {
      const Block& block = program.blocks[at.block];
      at.position = block.transfer.position;
      if (block.transfer.kind == kind) visit(block.function, block.transfer);
    }
  };
  each_transfer(Transfer::Kind::Call, [&](FunctionId caller, const Transfer& call) {
    const Block& callee = program.blocks[call.callee];
    if (call.handler == kNone && program.exits[callee.exits].raises) sets.union_set(caller, callee.function);
  });
  std::vector<Group> groups(program.functions.size());
  each_transfer(Transfer::Kind::Raise, [&](FunctionId function, const Transfer& raise) {
    add_raise(at, groups[sets.find_set(function)], raise);
  });
  each_transfer(Transfer::Kind::Call, [&](FunctionId, const Transfer& call) {
    if (call.handler != kNone)
      check_handler(at, groups[sets.find_set(program.blocks[call.callee].function)], program.blocks[call.handler]);
  });
}

}  // namespace kiloton::machine::checking
