// One round of inlining. The bodies on offer are copied first, so callers can be rewritten side by side, and a function
// can take in a copy of itself. Each caller serves its most frequent sites first, until it has grown by its allowance.
//
// A function too large to inline may still have a short way out, such as a base case. Its `shortcut` holds the blocks
// that lead there. They have no effect, so every other path can start afresh with a call of the whole function.

#include <algorithm>
#include <optional>
#include <utility>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/frequency.h"
#include "ssa/parallel.h"
#include "ssa/passes/passes.h"
#include "ssa/passes/splice.h"
#include "ssa/tidy.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kTrivialWeight = 12;    // no more than the call
constexpr std::size_t kSmallWeight = 50;      // at any warm site
constexpr std::size_t kLoopWeight = 160;      // in a loop
constexpr std::size_t kRecursiveWeight = 90;  // into itself
constexpr std::size_t kOnlySiteWeight = 600;
constexpr std::size_t kShortcutWeight = 16;
constexpr std::size_t kLeastAllowance = 300;
constexpr std::size_t kMeasuredFactor = 3;
constexpr float kWarm = 0.02F;

struct Offer {
  std::optional<Function> body;
  std::size_t weight = 0;
  bool is_recursive = false;
  bool has_one_site = false;
};

std::optional<Function> shortcut_of(const Function& function, FunctionId id) {
  // The cheapest way to each block. Blocks are in reverse postorder.
  std::vector<std::size_t> cost(function.blocks.size(), SIZE_MAX);
  cost[kEntry] = 0;
  std::vector<bool> kept(function.blocks.size());
  for (BlockId block = 0; block < cost.size(); ++block) {
    const Block& code = function.blocks[block];
    const Op op = function[code.terminator].op;
    const auto has_effect = [&](Value value) { return has(function[value].op, kEffect); };
    if (cost[block] == SIZE_MAX || is_call(op) || op == Op::TailCall ||
        std::any_of(code.insts.begin(), code.insts.end(), has_effect))
      continue;
    const std::size_t through = cost[block] + weight_of(function, code);
    kept[block] = through <= kShortcutWeight;
    for (const Edge& edge : code.edges) {
      if (kept[block]) cost[edge.target] = std::min(cost[edge.target], through);
    }
  }
  for (auto block = static_cast<BlockId>(cost.size()); block-- > 0;) {
    const auto& edges = function.blocks[block].edges;
    const auto goes_on = [&](const Edge& edge) { return edge.target > block && kept[edge.target]; };
    kept[block] = kept[block] &&
                  (function.terminator(block).op == Op::Return || std::any_of(edges.begin(), edges.end(), goes_on));
  }
  if (!kept[kEntry]) return std::nullopt;

  Function shortcut = function;
  const BlockId afresh = shortcut.add_block();
  shortcut.terminate(afresh, {.op = Op::TailCall, .aux = id, .args = function.blocks[kEntry].params});
  for (BlockId block = 0; block < afresh; ++block) {
    for (Edge& edge : shortcut.blocks[block].edges) {
      if (edge.target <= block || !kept[edge.target]) edge = {afresh, {}, edge.likelihood, edge.count};
    }
  }
  tidy(shortcut);
  if (weight_of(shortcut) > 2 * kShortcutWeight) return std::nullopt;
  return shortcut;
}

enum class Heat : std::uint8_t { Cold, Warm, Hot };

Heat heat_of(const Function& function, const Flow& flow, const Frequencies& frequencies, BlockId site) {
  if (function.heat != kUnmeasured) {
    const float heat = function.heat * frequencies.of(site);
    return heat >= 1 ? Heat::Hot : heat >= kWarm ? Heat::Warm : Heat::Cold;
  }
  if (frequencies.is_cold(site) || frequencies.of(site) < kWarm) return Heat::Cold;
  return flow.loops.of(site) != kNone ? Heat::Hot : Heat::Warm;
}

/// Measured heat is surer than a guess, so it buys more.
std::size_t scaled(std::size_t weight, const Function& callee) {
  return callee.heat >= 1 ? kMeasuredFactor * weight : weight;
}

template <typename Wants>
void accept_offers(Function& function, const std::vector<Offer>& offers, const Wants& wants) {
  std::vector<BlockId> sites;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    if (calls_function(function.terminator(block)) && offers[function.terminator(block).aux].body)
      sites.push_back(block);
  }
  if (sites.empty()) return;
  const Flow flow(function);
  const Frequencies frequencies(function, flow);
  std::stable_sort(sites.begin(), sites.end(),
                   [&](BlockId a, BlockId b) { return frequencies.of(a) > frequencies.of(b); });
  std::size_t allowance = scaled(kLeastAllowance, function) + weight_of(function) / 2;
  for (const BlockId site : sites) {
    const FunctionId callee = function.terminator(site).aux;
    const Offer& offer = offers[callee];
    const Heat heat = heat_of(function, flow, frequencies, site);
    const bool is_free = offer.weight <= kTrivialWeight || offer.has_one_site;
    if ((!is_free && offer.weight > allowance) || !wants(callee, heat)) continue;
    if (!is_free) allowance -= offer.weight;
    splice(function, site, *offer.body);
  }
}

}  // namespace

void inline_calls(Module& module, unsigned jobs) {
  if (!module.source_maps.names.empty()) return;
  const auto callers = find_callers(module);
  std::vector<Offer> offers(callers.size());
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    Offer& offer = offers[id];
    offer.weight = weight_of(module.functions[id]);
    offer.is_recursive = std::find(callers[id].begin(), callers[id].end(), id) != callers[id].end();
    offer.has_one_site = callers[id].size() == 1 && !offer.is_recursive;
    if (offer.weight <= (offer.has_one_site ? kOnlySiteWeight : scaled(kLoopWeight, module.functions[id])))
      offer.body = module.functions[id];
  });
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    accept_offers(module.functions[id], offers, [&](FunctionId callee, Heat heat) {
      const Offer& offer = offers[callee];
      if (offer.is_recursive) return false;
      return offer.weight <= kTrivialWeight || heat == Heat::Hot ||
             (heat == Heat::Warm && (offer.has_one_site || offer.weight <= kSmallWeight));
    });
  });
}

void inline_recursion(Module& module, unsigned jobs) {
  if (!module.source_maps.names.empty()) return;
  std::vector<Offer> offers(module.functions.size());
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    Function& function = module.functions[id];
    offers[id].weight = weight_of(function);
    if (offers[id].weight > kRecursiveWeight) return;
    offers[id].body = function;
  });
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    if (!offers[id].body) return;
    accept_offers(module.functions[id], offers,
                  [&](FunctionId callee, Heat heat) { return callee == id && heat != Heat::Cold; });
  });
}

void inline_shortcuts(Module& module, unsigned jobs) {
  if (!module.source_maps.names.empty()) return;
  std::vector<Offer> offers(module.functions.size());
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    offers[id].body = shortcut_of(module.functions[id], static_cast<FunctionId>(id));
    if (offers[id].body) offers[id].weight = weight_of(*offers[id].body);
  });
  parallel_for(offers.size(), jobs, [&](std::size_t id) {
    accept_offers(module.functions[id], offers, [](FunctionId, Heat heat) { return heat != Heat::Cold; });
  });
}

}  // namespace kiloton::ssa
