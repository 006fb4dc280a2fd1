// A dump lists where each return and raise may arrive. A call's continuation must be listed by the returns of its
// callee, and of every function that the callee reaches by tail calls. So must its handler by the raises, which also
// pass through calls that have no handler.

#include <algorithm>

#include "machine/check/parts.h"

namespace kiloton::machine::checking {
namespace {

struct List {
  BlockId block;
  std::vector<BlockId> targets;  // ascending
};

struct Exit {
  std::vector<BlockId> arrivals;     // named by calls of the function
  std::vector<FunctionId> deputies;  // which may leave in its place
  std::vector<List> lists;
};

template <typename Item>
void make_set(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

std::vector<Exit> gather(const Program& program, Transfer::Kind kind) {
  const bool is_return = kind == Transfer::Kind::Return;
  std::vector<Exit> exits(program.functions.size());
  for (BlockId id = 0; id < program.blocks.size(); ++id) {
    const Transfer& transfer = program.blocks[id].transfer;
    Exit& own = exits[program.blocks[id].function];
    if (transfer.kind == kind && transfer.arrives_at) {
      List list{id, {program[*transfer.arrives_at].begin(), program[*transfer.arrives_at].end()}};
      make_set(list.targets);
      if (own.lists.empty() || own.lists.back().targets != list.targets) own.lists.push_back(std::move(list));
    }
    if (transfer.kind != Transfer::Kind::Call) continue;
    const Block& callee = program.blocks[transfer.callee];
    if (!(is_return ? program.exits[callee.exits].returns : program.exits[callee.exits].raises)) continue;
    if (const BlockId arrival = is_return ? transfer.next : transfer.handler; arrival != kNone) {
      exits[callee.function].arrivals.push_back(arrival);
    } else {
      own.deputies.push_back(callee.function);
    }
  }
  for (Exit& exit : exits) {
    make_set(exit.arrivals);
    make_set(exit.deputies);
  }
  return exits;
}

void require_listed(Cursor& at, const List& list, const std::vector<BlockId>& arrivals, std::string_view name) {
  for (const BlockId arrival : arrivals) {
    if (std::binary_search(list.targets.begin(), list.targets.end(), arrival)) continue;
    at.block = list.block;
    at.position = at.program.blocks[list.block].transfer.position;
    at.fail("expected {} to list {}, where this may arrive", name, at.program.blocks[arrival].name);
  }
}

void check_lists(Cursor& at, Transfer::Kind kind, std::string_view name) {
  const std::vector<Exit> exits = gather(at.program, kind);
  if (std::all_of(exits.begin(), exits.end(), [](const Exit& exit) { return exit.lists.empty(); })) return;
  std::vector<FunctionId> reached_from(exits.size(), kNone);
  for (FunctionId callee = 0; callee < exits.size(); ++callee) {
    if (exits[callee].arrivals.empty()) continue;
    reached_from[callee] = callee;
    for (std::vector<FunctionId> pending = {callee}; !pending.empty();) {
      const Exit& exit = exits[pending.back()];
      pending.pop_back();
      for (const List& list : exit.lists) require_listed(at, list, exits[callee].arrivals, name);
      for (const FunctionId deputy : exit.deputies) {
        if (std::exchange(reached_from[deputy], callee) != callee) pending.push_back(deputy);
      }
    }
  }
}

}  // namespace

void check_arrivals(Cursor& at) {
  check_lists(at, Transfer::Kind::Return, "returnsTo");
  check_lists(at, Transfer::Kind::Raise, "raisesTo");
}

}  // namespace kiloton::machine::checking
