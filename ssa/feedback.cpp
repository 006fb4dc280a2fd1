#include "ssa/feedback.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "abi/feedback.h"
#include "ssa/builder.h"
#include "ssa/tidy.h"

namespace kiloton::ssa {
namespace {

constexpr std::uint32_t kCall = kNone;
/// A place is hot if it runs once for this many counted events in the program.
constexpr double kEventsPerHotRun = 4000;

struct Site {
  FunctionId function;
  EdgeRef edge;  // its index is kCall for the function's entry
};

struct Plan {
  std::vector<Site> sites;
  std::size_t hash = 0;
};

Plan plan_counters(Module& module) {
  Plan plan;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    Function& function = module.functions[id];
    tidy(function);
    plan.sites.push_back({id, {kEntry, kCall}});
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
      const Op op = function.terminator(block).op;
      const auto& edges = function.blocks[block].edges;
      for (std::uint32_t i = 0; i < edges.size() && (op == Op::Branch || op == Op::Switch); ++i) {
        plan.sites.push_back({id, {block, i}});
        boost::hash_combine(plan.hash, edges[i].target);
      }
    }
  }
  return plan;
}

std::vector<double> sum_records(std::string_view records, const Plan& plan) {
  std::vector<double> totals;
  if (records.empty()) throw std::invalid_argument("it is empty");
  while (!records.empty()) {
    KtFeedback head{};
    std::memcpy(&head, records.data(), std::min(records.size(), sizeof head));
    if (head.mark != KT_FEEDBACK_MARK) throw std::invalid_argument("it holds something other than branch counts");
    if (records.size() < sizeof head || head.count > (records.size() - sizeof head) / sizeof(std::uint64_t)) {
      throw std::invalid_argument("it is cut short");
    }
    records.remove_prefix(sizeof head);
    const bool is_ours = head.program == plan.hash && head.count == plan.sites.size();
    for (std::size_t i = 0; is_ours && i < head.count; ++i) {
      std::uint64_t count = 0;
      std::memcpy(&count, records.data() + i * sizeof count, sizeof count);
      totals.resize(head.count);
      totals[i] += static_cast<double>(count);
    }
    records.remove_prefix(head.count * sizeof(std::uint64_t));
  }
  if (totals.empty())
    throw std::invalid_argument("its counts are for another program, or an earlier version of this one");
  return totals;
}

}  // namespace

void add_counters(Module& module, std::string_view path) {
  const Plan plan = plan_counters(module);
  const KtFeedback head = {KT_FEEDBACK_MARK, plan.hash, plan.sites.size()};
  Data data = {.writable = true, .bytes = std::vector<std::uint8_t>(sizeof head + head.count * sizeof(std::uint64_t))};
  std::memcpy(data.bytes.data(), &head, sizeof head);
  const auto path_offset = static_cast<std::int64_t>(data.bytes.size());
  data.bytes.insert(data.bytes.end(), path.begin(), path.end());
  data.bytes.push_back(0);
  const SymbolId record = module.define("kt.feedback", std::move(data));

  std::int64_t offset = sizeof head;
  for (const Site& site : plan.sites) {
    Function& function = module.functions[site.function];
    Builder at(function, site.edge.index == kCall ? kEntry : split_edge(function, site.edge));
    const Value counters = function.address(record);
    const Value count = function.append(at.block, {Op::Load, Type::I64, 0, kStateRegion, offset, {counters}});
    function.append(at.block,
                    {Op::Store, Type::None, 0, kStateRegion, offset, {counters, at.with_constant(Op::Add, count, 1)}});
    offset += sizeof(std::uint64_t);
  }
  const std::uint32_t collect =
      module.c_function({.symbol = module.symbol("kt_collect_feedback"), .params = {{Type::I64}, {Type::I64}}});
  Function& main = module.functions[module.main];
  rebuild_block(main, kEntry, [&](Builder& at, Value) {
    if (at.block == kEntry) at.call_c(collect, {main.address(record), main.address(record, path_offset)});
  });
}

void apply_counts(Module& module, std::string_view records) {
  const Plan plan = plan_counters(module);
  const std::vector<double> counts = sum_records(records, plan);
  const double hot_runs = 1 + std::accumulate(counts.begin(), counts.end(), 0.0) / kEventsPerHotRun;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    Function& function = module.functions[plan.sites[i].function];
    if (plan.sites[i].edge.index == kCall) {
      function.heat = static_cast<float>(counts[i] / hot_runs);
    } else {
      edge_at(function, plan.sites[i].edge).count = static_cast<float>(counts[i]);
    }
  }
}

}  // namespace kiloton::ssa
