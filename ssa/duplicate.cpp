// Repair takes one value at a time. From each use it walks back to the versions that reach it, and gives every join on
// the way a parameter. Tidying removes those that turn out to have one argument.

#include "ssa/duplicate.h"

#include <algorithm>
#include <utility>

#include "ssa/cfg.h"

namespace kiloton::ssa {
namespace {

class Reaching {
 public:
  explicit Reaching(Function& function) : function_(function), cfg_(function), known_(cfg_.size()) {}

  const Cfg& cfg() const { return cfg_; }
  void define(Value original, BlockId block, Value version) { known_[block] = {original, version}; }

  Value in(Value original, BlockId block) {
    const Value found = walk_back(original, block);
    while (!joins_.empty()) {
      const BlockId join = joins_.back();
      joins_.pop_back();
      for (const EdgeRef ref : cfg_.predecessors(join)) {
        const Value arg = walk_back(original, ref.from);
        edge_at(function_, ref).args.push_back(arg);
      }
    }
    return found;
  }

 private:
  struct Known {
    Value original = kNone;
    Value version = kNone;
  };

  Value walk_back(Value original, BlockId start) {
    BlockId top = start;
    while (known_[top].original != original && cfg_.predecessors(top).size() == 1) top = cfg_.predecessors(top)[0].from;
    if (known_[top].original != original) {
      define(original, top, function_.add_param(top, function_[original].type));
      joins_.push_back(top);
    }
    for (; start != top; start = cfg_.predecessors(start)[0].from) known_[start] = known_[top];
    return known_[top].version;
  }

  Function& function_;
  Cfg cfg_;
  std::vector<Known> known_;
  std::vector<BlockId> joins_;
};

}  // namespace

Duplicator::Duplicator(Function& function)
    : function_(function), home_(defining_blocks(function)), latest_copy_(home_.size(), kNone) {}

BlockId Duplicator::copy(BlockId block, std::optional<std::size_t> only_edge) {
  const BlockId id = function_.add_block();
  const Block& source = function_.blocks[block];
  Block copied = only_edge ? Block{source.params, source.insts, kNone, {}} : source;
  const auto duplicate = [&](Value& value) {
    const Value original = std::exchange(value, function_.make(function_[value]));
    if (original >= home_.size()) return;
    latest_copy_[original] = value;
    if (function_[original].type != Type::None) versions_.push_back({original, id, value});
  };
  std::for_each(copied.params.begin(), copied.params.end(), duplicate);
  std::for_each(copied.insts.begin(), copied.insts.end(), duplicate);
  if (!only_edge) duplicate(copied.terminator);
  function_.blocks[id] = std::move(copied);
  if (only_edge) function_.jump(id, source.edges[*only_edge].target, source.edges[*only_edge].args);
  for_each_use(function_, id, [&](Value& use) {
    if (use < home_.size() && home_[use] == block) use = latest_copy_[use];
  });
  return id;
}

BlockId Duplicator::copy_trip(std::span<const BlockId> trip, BlockId next) {
  const auto first = static_cast<BlockId>(function_.blocks.size());
  for (const BlockId block : trip) {
    for (Edge& edge : function_.blocks[copy(block)].edges) {
      const auto index = static_cast<BlockId>(std::find(trip.begin(), trip.end(), edge.target) - trip.begin());
      if (index < trip.size()) edge.target = index == 0 ? next : first + index;
    }
  }
  return first;
}

void Duplicator::repair() {
  if (versions_.empty()) return;
  Reaching reaching(function_);
  const auto is_stale = [&](Value value, BlockId user) {
    return value < home_.size() && latest_copy_[value] != kNone && home_[value] != user;
  };
  std::vector<Version> uses;
  for (const BlockId block : reaching.cfg().order()) {
    for_each_use(function_, block, [&](Value value) {
      if (is_stale(value, block)) uses.push_back({value, block, kNone});
    });
  }
  const auto by_value = [](const Version& a, const Version& b) {
    return std::pair(a.original, a.block) < std::pair(b.original, b.block);
  };
  std::sort(uses.begin(), uses.end(), by_value);
  std::sort(versions_.begin(), versions_.end(), by_value);
  auto version = versions_.begin();
  for (Version& use : uses) {
    reaching.define(use.original, home_[use.original], use.original);
    for (; version != versions_.end() && version->original <= use.original; ++version) {
      if (version->original == use.original) reaching.define(use.original, version->block, version->value);
    }
    use.value = reaching.in(use.original, use.block);
  }
  for (const BlockId block : reaching.cfg().order()) {
    for_each_use(function_, block, [&](Value& value) {
      if (!is_stale(value, block)) return;
      // An argument that the walk has just added is right already.
      const auto use = std::lower_bound(uses.begin(), uses.end(), Version{value, block, kNone}, by_value);
      if (use != uses.end() && use->original == value && use->block == block) value = use->value;
    });
  }
}

}  // namespace kiloton::ssa
