// Flow is pushed forward through the blocks and divided by edge weights. A loop's header multiplies it. When a loop's
// last block is done, its exits are scaled to carry just what came in. If its branches were measured, they tell the
// true number of trips, and its blocks are scaled to that.

#include "ssa/frequency.h"

#include <algorithm>

#include "ssa/effects.h"

namespace kiloton::ssa {
namespace {

constexpr float kColdWeight = 1e-3F;
constexpr float kHandlerWeight = 0.02F;
constexpr float kExitWeight = 0.15F;
constexpr float kTrips = 8;
constexpr float kMostCorrection = 1e8F;
constexpr float kLeast = 1e-20F;
constexpr float kMost = 1e20F;
/// An edge counts as an exit of no more loops than this, or a deep nest that many edges leave would be quadratic.
constexpr int kMostLoopsLeft = 16;

struct Exit : EdgeRef {
  int loops_left;
};

/// The blocks from which every path fails, with no loop on the way.
std::vector<bool> doomed_blocks(const Function& function, const Cfg& cfg) {
  std::vector<bool> doomed(cfg.size());
  for (auto id = cfg.order().rbegin(); id != cfg.order().rend(); ++id) {
    const auto& edges = function.blocks[*id].edges;
    const Op op = function.terminator(*id).op;
    doomed[*id] = op != Op::Return && op != Op::TailCall &&
                  std::all_of(edges.begin(), edges.end(), [&](const Edge& edge) { return doomed[edge.target]; });
  }
  return doomed;
}

/// Most lists are not empty, most numbers differ and most indices are in range. Flags and tags could go either way.
float test_weight(const Function& function, const Inst& test, bool outcome) {
  constexpr float kLessLikely = 0.5F;
  if (test.op == Op::LtU) return outcome ? 1 : kLessLikely;
  if (test.op != Op::Eq || !outcome) return 1;
  const Inst& left = function[test.args[0]];
  const bool is_flag = function.is_constant(test.args[1], 0) && (left.op == Op::And || left.type == Type::I32);
  return is_header(left) || is_flag ? 1 : kLessLikely;
}

float edge_weight(const Function& function, const Loops& loops, const std::vector<bool>& doomed, EdgeRef ref) {
  const Edge& edge = edge_at(function, ref);
  const auto& edges = function.blocks[ref.from].edges;
  const Op op = function.terminator(ref.from).op;
  if (edge.likelihood == Likelihood::Likely || edges.size() == 1) return 1;
  if (op == Op::Call && ref.index == 0) return 1;
  const bool other_is_likely = edges.size() == 2 && edges[1 - ref.index].likelihood == Likelihood::Likely;
  if (edge.likelihood == Likelihood::Unlikely || other_is_likely) return kColdWeight;
  if (has(op, kChecked)) return ref.index == 0 ? 1 : kColdWeight;
  if (edges.size() == 2 && edges[1 - ref.index].likelihood == Likelihood::Unlikely) return 1;
  if (doomed[edge.target] && !doomed[ref.from]) return kColdWeight;
  if (op == Op::Call) return kHandlerWeight;
  const LoopId loop = loops.of(ref.from);
  if (loop != kNone && !loops.contains(loops[loop], edge.target)) return kExitWeight;
  return op == Op::Branch ? test_weight(function, function[function.terminator(ref.from).args[0]], ref.index == 0) : 1;
}

}  // namespace

float measured_runs(const Block& block) {
  float runs = 0;
  for (const Edge& edge : block.edges) {
    if (edge.count == kUnmeasured) return 0;
    runs += edge.count;
  }
  return runs;
}

Frequencies::Frequencies(const Function& function, const Flow& flow)
    : frequency_(function.blocks.size(), 0),
      first_edge_(function.blocks.size() + 1, 0),
      cold_(frequency_.size(), true) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    first_edge_[id + 1] = first_edge_[id] + static_cast<std::uint32_t>(function.blocks[id].edges.size());
  }
  flow_.resize(first_edge_.back(), 0);
  const auto flow_on = [&](EdgeRef ref) -> float& { return flow_[first_edge_[ref.from] + ref.index]; };
  const Loops& loops = flow.loops;
  const std::vector<bool> doomed = doomed_blocks(function, flow.cfg);
  std::vector<std::vector<Exit>> exits(loops.all().size());
  std::vector<bool> measured(exits.size());
  const auto note_exit = [&](LoopId loop, EdgeRef ref, int loops_left) {
    if (loop != kNone && loops_left <= kMostLoopsLeft && !loops.contains(loops[loop], edge_at(function, ref).target))
      exits[loop].push_back({ref, loops_left});
  };
  const auto close = [&](LoopId loop) {
    float total = kLeast;
    for (const Exit& ref : exits[loop]) total += flow_on(ref);
    // A loop that only cold edges leave ends by one of them, so what follows may be hot.
    const auto is_warm = [&](const Exit& ref) { return !cold_[edge_at(function, ref).target]; };
    const bool ends_coldly =
        !cold_[loops[loop].header] && std::none_of(exits[loop].begin(), exits[loop].end(), is_warm);
    const float entering = frequency_[loops[loop].header] / kTrips;
    std::vector<float> shares;
    for (const Exit& ref : exits[loop]) shares.push_back(flow_on(ref) / total);
    if (measured[loop]) {
      const float correction = std::min(entering / total, kMostCorrection);
      for (const BlockId block : loops.blocks(loops[loop])) {
        frequency_[block] = std::clamp(frequency_[block] * correction, kLeast, kMost);
        for (std::uint32_t edge = first_edge_[block]; edge < first_edge_[block + 1]; ++edge)
          flow_[edge] = std::min(flow_[edge] * correction, kMost);
      }
    }
    for (auto share = shares.begin(); const Exit& ref : exits[loop]) {
      flow_on(ref) = *share++ * entering;
      if (ends_coldly && !doomed[edge_at(function, ref).target]) cold_[edge_at(function, ref).target] = false;
      note_exit(loops[loop].parent, ref, ref.loops_left + 1);
    }
  };

  cold_[kEntry] = false;
  for (const BlockId id : loops.order()) {
    float arriving = id == kEntry ? 1 : 0;
    for (const EdgeRef ref : flow.cfg.predecessors(id)) arriving += flow_on(ref);
    frequency_[id] = std::clamp(loops.is_header(id) ? arriving * kTrips : arriving, kLeast, kMost);

    const auto count = static_cast<std::uint32_t>(function.blocks[id].edges.size());
    const float runs = measured_runs(function.blocks[id]);
    if (runs > 0 && loops.of(id) != kNone) measured[loops.of(id)] = true;
    float total = 0;
    float heaviest = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      total += flow_on({id, i}) =
          runs > 0 ? function.blocks[id].edges[i].count + kColdWeight : edge_weight(function, loops, doomed, {id, i});
      heaviest = std::max(heaviest, flow_on({id, i}));
    }
    for (std::uint32_t i = 0; i < count; ++i) {
      const bool is_warm = flow_on({id, i}) > kColdWeight || heaviest == kColdWeight;
      if (is_warm && !cold_[id]) cold_[function.blocks[id].edges[i].target] = false;
      flow_on({id, i}) *= frequency_[id] / total;
      note_exit(loops.of(id), {id, i}, 1);
    }
    for (LoopId loop = loops.of(id); loop != kNone && loops[loop].end == loops.position(id) + 1;) {
      close(loop);
      loop = loops[loop].parent;
    }
  }
}

}  // namespace kiloton::ssa
