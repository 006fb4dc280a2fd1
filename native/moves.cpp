// A move may go once no other move reads its destination. What is left then is disjoint cycles.

#include "native/moves.h"

#include <algorithm>
#include <utility>

namespace kiloton::native {

std::uint32_t location_of(const Operand& operand) {
  if (operand.is(Kind::Register)) return operand.reg;
  if (operand.is(Kind::Saved)) return kMaxRegs + operand.offset;
  return operand.is(Kind::Slot) ? 2 * kMaxRegs + operand.offset : kNone;
}

void sequence_moves(const Target& target, std::vector<Move> moves, std::vector<Instr>& out) {
  std::erase_if(moves, [](const Move& move) { return location_of(move.to) == location_of(move.from); });
  if (moves.empty()) return;
  std::sort(moves.begin(), moves.end(),
            [](const Move& a, const Move& b) { return location_of(a.to) < location_of(b.to); });
  struct Node {
    std::uint32_t overwriter = kNone;  // the move that writes this one's source
    std::uint32_t readers = 0;         // of this one's destination
    bool done = false;
  };
  std::vector<Node> nodes(moves.size());
  for (std::size_t i = 0; i < moves.size(); ++i) {
    const std::uint32_t source = location_of(moves[i].from);
    const auto writer =
        std::partition_point(moves.begin(), moves.end(), [&](const Move& m) { return location_of(m.to) < source; });
    if (writer == moves.end() || location_of(writer->to) != source) continue;
    nodes[i].overwriter = static_cast<std::uint32_t>(writer - moves.begin());
    ++nodes[nodes[i].overwriter].readers;
  }
  for (std::uint32_t start = 0; start < moves.size(); ++start) {
    for (std::uint32_t i = start; i != kNone && !nodes[i].done && nodes[i].readers == 0; i = nodes[i].overwriter) {
      out.push_back(make_move(moves[i].to, moves[i].from));
      nodes[i].done = true;
      if (nodes[i].overwriter != kNone) --nodes[nodes[i].overwriter].readers;
    }
  }

  const auto can_swap = [&](const Move& move) {
    return move.to.is(Kind::Register) && (bit(move.to.reg) & target.allocatable[0]) != 0;
  };
  for (std::uint32_t start = 0; start < moves.size(); ++start) {
    std::vector<Move> cycle;
    for (std::uint32_t i = start; !nodes[i].done; i = nodes[i].overwriter) {
      cycle.push_back(moves[i]);
      nodes[i].done = true;
    }
    if (cycle.empty()) continue;
    if (std::all_of(cycle.begin(), cycle.end(), can_swap)) {
      cycle.pop_back();
      for (const Move& move : cycle) out.push_back({.role = Role::Swap, .operands = {move.to, move.from}});
      continue;
    }
    const Operand scratch = in_register(cycle.back().from.value, target.cycle_scratch);
    out.push_back(make_move(scratch, std::exchange(cycle.back().from, scratch)));
    for (const Move& move : cycle) out.push_back(make_move(move.to, move.from));
  }
}

}  // namespace kiloton::native
