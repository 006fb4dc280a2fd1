#include "ssa/shelves.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "machine/backward_flow.h"

namespace kiloton::ssa {
namespace {

using machine::BackwardFlow;

/// Removes and returns the leading accesses of `variable`, after those of earlier ones.
std::span<const Access> take(std::span<const Access>& accesses, std::uint32_t variable) {
  const auto first = std::find_if(accesses.begin(), accesses.end(), [&](Access a) { return a.variable >= variable; });
  const auto last = std::find_if(first, accesses.end(), [&](Access a) { return a.variable > variable; });
  accesses = {last, accesses.end()};
  return {first, last};
}

class RangeMeter {
 public:
  explicit RangeMeter(const Cfg& cfg) : cfg_(cfg), written_(cfg.size(), kNone), live_(cfg.size(), kNone) {}

  /// The edges along which a variable is live. It stops counting once past `most`.
  std::size_t measure(Accesses accesses, std::size_t most) {
    const std::uint32_t variable = accesses.reads.front().variable;
    for (const Access& write : accesses.writes) written_[write.block] = variable;
    pending_.clear();
    for (const Access& read : accesses.reads) pending_.push_back(read.block);
    std::size_t edges = 0;
    while (!pending_.empty()) {
      const BlockId block = pending_.back();
      pending_.pop_back();
      if (std::exchange(live_[block], variable) == variable) continue;
      edges += cfg_.predecessors(block).size();
      if (edges > most) break;
      for (const EdgeRef edge : cfg_.predecessors(block)) {
        if (written_[edge.from] != variable) pending_.push_back(edge.from);
      }
    }
    return edges;
  }

 private:
  const Cfg& cfg_;
  std::vector<std::uint32_t> written_;  // this and the next hold the latest variable of which they are true
  std::vector<std::uint32_t> live_;
  std::vector<BlockId> pending_;
};

/// The blocks that write, and that read pointers from, 64 shelves.
struct GroupAccesses {
  using Use = std::pair<BlockId, BackwardFlow::Mask>;
  std::vector<Use> reads;
  std::vector<Use> writes;
};

std::vector<GroupAccesses> find_accesses(const Function& function, const Cfg& cfg, std::uint32_t count) {
  std::vector<GroupAccesses> groups((count + BackwardFlow::kWidth - 1) / BackwardFlow::kWidth);
  std::vector<BlockId> written_in(count, kNone);
  for (const BlockId block : cfg.order()) {
    for (const Value value : function.blocks[block].insts) {
      const Inst& inst = function[value];
      if (!uses_shelf(inst.op)) continue;
      GroupAccesses& group = groups[inst.aux / BackwardFlow::kWidth];
      const GroupAccesses::Use use = {block, BackwardFlow::Mask{1} << inst.aux % BackwardFlow::kWidth};
      if (inst.op == Op::Shelve) {
        written_in[inst.aux] = block;
        group.writes.push_back(use);
      } else if (inst.type == Type::Ptr && written_in[inst.aux] != block) {
        group.reads.push_back(use);
      }
    }
  }
  return groups;
}

}  // namespace

std::vector<Accesses> group_by_variable(std::vector<Access>& reads, std::vector<Access>& writes) {
  for (auto* accesses : {&reads, &writes}) std::ranges::stable_sort(*accesses, {}, &Access::variable);
  std::vector<Accesses> variables;
  for (Accesses rest = {reads, writes}; !rest.reads.empty();) {
    const std::uint32_t variable = rest.reads.front().variable;
    variables.push_back({take(rest.reads, variable), take(rest.writes, variable)});
  }
  return variables;
}

std::vector<Accesses> choose_for_shelves(const Function& function, const Cfg& cfg, std::vector<Accesses>& variables,
                                         std::size_t reach) {
  if (variables.size() <= reach) return {};
  RangeMeter meter(cfg);
  const std::size_t budget = reach * function.values.size();
  std::size_t spent = 0;
  std::vector<Accesses> chosen;
  std::vector<Accesses> others;
  for (const Accesses variable : variables) {
    const std::size_t allowance = reach * (variable.reads.size() + variable.writes.size());
    const std::size_t edges = meter.measure(variable, spent > budget ? allowance : SIZE_MAX);
    (edges > allowance ? chosen : others).push_back(variable);
    spent += edges;
  }
  if (spent <= budget) return {};
  variables = std::move(others);
  std::stable_partition(chosen.begin(), chosen.end(),
                        [&](Accesses one) { return function[one.reads[0].value].type == Type::Ptr; });
  return chosen;
}

std::uint32_t count_shelves(const Function& function) {
  std::uint32_t count = 0;
  for (const Inst& inst : function.values) {
    if (uses_shelf(inst.op)) count = std::max(count, inst.aux + 1);
  }
  return count;
}

Shelves::Shelves(const Function& function, const Cfg& cfg) : count_(count_shelves(function)) {
  if (count_ == 0) return;
  roots_.resize(cfg.size());
  BackwardFlow flow(cfg.size());
  std::uint32_t first = 0;
  const auto pass_back = [&](std::uint32_t position, BackwardFlow::Mask live) {
    if (position == 0) throw std::logic_error("a shelf of " + function.name + " is read before it is written");
    for (const EdgeRef edge : cfg.predecessors(cfg.order()[position])) {
      flow.make_live(cfg.position(edge.from), live & ~flow.writes(cfg.position(edge.from)));
      if (is_call(function.terminator(edge.from).op)) add_roots(edge.from, first, live);
    }
  };
  for (const GroupAccesses& group : find_accesses(function, cfg, count_)) {
    for (const auto& [block, shelf] : group.writes) flow.note_writes(cfg.position(block), shelf);
    for (const auto& [block, shelf] : group.reads) flow.make_live(cfg.position(block), shelf);
    flow.run(pass_back);
    flow.clear();
    first += BackwardFlow::kWidth;
  }
}

void Shelves::add_roots(BlockId block, std::uint32_t first, std::uint64_t live) {
  std::vector<Group>& groups = roots_[block];
  if (groups.empty() || groups.back().first + groups.back().count <= first)
    groups.push_back({first, BackwardFlow::kWidth, 0});
  groups.back().live |= live;
  if (groups.size() < 2) return;
  Group& before = groups[groups.size() - 2];
  if (before.first + before.count == first && (before.live & groups.back().live) == UINT64_MAX) {
    before.count += BackwardFlow::kWidth;
    groups.pop_back();
  }
}

ShelfSet Shelves::roots(BlockId block) const {
  ShelfSet set;
  if (count_ == 0) return set;
  for (const auto [first, count, live] : roots_[block]) {
    set.resize(first);
    while (set.size() < first + count) set.append(live);
  }
  set.resize(count_);
  return set;
}

void Shelves::list_roots(BlockId block, std::uint32_t offset, std::vector<std::uint32_t>& entries) const {
  constexpr std::uint32_t kShelfBytes = 8;
  if (count_ == 0) return;
  for (const auto [first, count, live] : roots_[block]) {
    const int lowest = std::countr_zero(live);
    entries.push_back(offset + kShelfBytes * (first + lowest));
    if (live == UINT64_MAX) {
      entries.push_back((count - 1) * KT_FRAME_ENTRY_KINDS + KT_FRAME_RUN);
      continue;
    }
    for (std::uint64_t rest = live >> lowest >> 1U; rest != 0; rest >>= KT_FRAME_BIT_COUNT)
      entries.push_back(rest % (1U << KT_FRAME_BIT_COUNT) * KT_FRAME_ENTRY_KINDS + KT_FRAME_BITS);
  }
}

}  // namespace kiloton::ssa
