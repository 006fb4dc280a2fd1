#include "codegen-c/pieces.h"

#include <algorithm>
#include <span>
#include <utility>

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

constexpr std::size_t kCallWeight = 6;
constexpr std::size_t kShelfWeight = 6;
constexpr std::size_t kMostDepthWeight = 100;  // a C compiler's work on a loop grows with the loops around it

std::size_t statement_count(const Inst& inst) {
  if (inst.op == Op::Call || inst.op == Op::CallC) return kCallWeight;
  if (uses_shelf(inst.op)) return kShelfWeight;
  return inst.op == Op::Allocate ? 2 + inst.args.size() / 2 : 1;
}

struct Case {
  Value constant;
  Edge edge;
};

/// Ends `block` in a tree of comparisons, whose leaves are switches. The cases ascend as unsigned words.
void search(Function& function, BlockId block, Value tested, std::span<const Case> cases, const Edge& otherwise,
            std::size_t limit) {
  if (cases.size() <= limit) {
    const Value leaf = function.terminate(block, {.op = Op::Switch, .args = {tested}});
    for (const Case& one : cases) {
      function[leaf].args.push_back(one.constant);
      function.blocks[block].edges.push_back(one.edge);
    }
    function.blocks[block].edges.push_back(otherwise);
    return;
  }
  const std::size_t half = cases.size() / 2;
  const BlockId low = function.add_block();
  const BlockId high = function.add_block();
  const Value is_low =
      function.append(block, {.op = Op::LtU, .type = Type::I32, .args = {tested, cases[half].constant}});
  function.terminate(block, {.op = Op::Branch, .args = {is_low}}, {Edge{low}, Edge{high}});
  search(function, low, tested, cases.first(half), otherwise, limit);
  search(function, high, tested, cases.subspan(half), otherwise, limit);
}

void split_switch(Function& function, BlockId block, std::size_t limit) {
  const Values args = function.terminator(block).args;
  const auto edges = function.blocks[block].edges;
  std::vector<Case> cases;
  for (std::size_t i = 1; i < args.size(); ++i) cases.push_back({args[i], edges[i - 1]});
  const auto key = [&](const Case& one) { return static_cast<std::uint64_t>(function[one.constant].imm); };
  std::sort(cases.begin(), cases.end(), [&](const Case& a, const Case& b) { return key(a) < key(b); });
  search(function, block, args[0], cases, edges.back(), limit);
}

void split_instructions(Function& function, BlockId block, std::size_t limit) {
  const Block whole = function.blocks[block];
  function.blocks[block].insts.clear();
  std::size_t weight = 0;
  for (const Value value : whole.insts) {
    if (weight >= limit) {
      const BlockId rest = function.add_block();
      function.jump(std::exchange(block, rest), rest);
      weight = 0;
    }
    function.blocks[block].insts.push_back(value);
    weight += statement_count(function[value]);
  }
  function.blocks[block].terminator = whole.terminator;
  function.blocks[block].edges = whole.edges;
}

std::vector<std::size_t> loop_depths(const Loops& loops) {
  std::vector<std::size_t> depths(loops.all().size());
  for (auto loop = static_cast<LoopId>(depths.size()); loop-- > 0;) {
    depths[loop] = loops[loop].parent == kNone ? 1 : depths[loops[loop].parent] + 1;
  }
  return depths;
}

}  // namespace

std::size_t statement_count(const Function& function, BlockId block) {
  std::size_t weight = function.blocks[block].edges.size() + statement_count(function.terminator(block));
  for (const Value value : function.blocks[block].insts) weight += statement_count(function[value]);
  return weight;
}

std::size_t statement_count(const Function& function) {
  std::size_t weight = 0;
  for (BlockId block = 0; block < function.blocks.size(); ++block) weight += statement_count(function, block);
  return weight;
}

void split_heavy_blocks(Function& function, std::size_t limit) {
  const std::size_t count = function.blocks.size();
  for (BlockId block = 0; block < count; ++block) {
    if (function.terminator(block).op == Op::Switch && function.blocks[block].edges.size() > limit + 1) {
      split_switch(function, block, limit);
    }
    if (statement_count(function, block) > limit) split_instructions(function, block, limit);
  }
}

std::vector<Piece> cut_into_pieces(const Function& function, const Loops& loops, std::size_t limit) {
  const std::vector<BlockId>& order = loops.order();
  const std::vector<std::size_t> depths = loop_depths(loops);
  const auto loops_cut_before = [&](BlockId block) {
    return loops.of(block) == kNone ? 0 : depths[loops.of(block)] - (loops.is_header(block) ? 1 : 0);
  };
  std::vector<Piece> pieces;
  for (std::size_t begin = 0; begin < order.size();) {
    // Of the cuts that leave the piece at least half full, take the last that goes through the fewest loops.
    std::size_t cut = begin;
    std::size_t fewest = SIZE_MAX;
    Piece piece;
    for (std::size_t end = begin, weight = 0; end < order.size();) {
      const BlockId block = order[end++];
      weight += statement_count(function, block);
      if (loops.is_header(block)) weight += std::min(loops_cut_before(block), kMostDepthWeight);
      if (weight > limit && cut != begin) break;
      const std::size_t loops_cut = end == order.size() ? 0 : loops_cut_before(order[end]);
      if (loops_cut > fewest) continue;
      cut = end;
      piece.weight = weight;
      if (2 * weight >= limit) fewest = loops_cut;
    }
    while (begin < cut) piece.blocks.push_back(order[begin++]);
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

}  // namespace kiloton::codegen_c
