#include <algorithm>

#include "native/allocation.h"

namespace kiloton::native {
namespace {

/// A predecessor this much rarer than the main one has no say.
constexpr float kRare = 0.2F;
constexpr int kElbowRoom = 2;

class Join {
 public:
  Join(Allocation& allocation, BlockId block) : allocation_(allocation), code_(allocation.code), block_(block) {
    const ssa::Loops& loops = code_.flow.loops;
    for (const ssa::EdgeRef ref : code_.flow.cfg.predecessors(block)) {
      if (loops.position(ref.from) < loops.position(block)) earlier_.push_back(ref.from);
    }
    const auto merit = [&](BlockId from) {
      return std::pair(code_.frequencies.of(from), std::popcount(allocation.on_exit[from].used));
    };
    main_ =
        *std::max_element(earlier_.begin(), earlier_.end(), [&](BlockId a, BlockId b) { return merit(a) < merit(b); });
    std::erase_if(earlier_,
                  [&](BlockId from) { return code_.frequencies.of(from) < kRare * code_.frequencies.of(main_); });
  }

  Holdings choose() {
    std::vector<Candidate> candidates = find_candidates();
    if (code_.flow.loops.is_header(block_)) {
      choose_for_loop(candidates, allocation_.next_uses.demands(code_.flow.loops.of(block_)));
    } else {
      std::erase_if(candidates, [&](const Candidate& candidate) { return !is_worth_keeping(candidate); });
      keep_nearest(candidates, elbow_room());
    }
    place(candidates);
    return result_;
  }

 private:
  struct Candidate {
    Value value;
    Distance distance;
    std::uint32_t param;  // its index, or kNone
    Reg reg;              // where the main predecessor has it, or its argument
    bool stored;

    bool is_near() const { return distance < kFar; }
  };

  Value incoming(const Candidate& candidate, BlockId from) const {
    return candidate.param == kNone ? candidate.value : code_.function.blocks[from].edges[0].args[candidate.param];
  }
  bool is_real(const Candidate& candidate) const { return ssa::is_real(code_.function[candidate.value].type); }

  /// Nearest first.
  std::vector<Candidate> find_candidates() const {
    const Holdings& main = allocation_.on_exit[main_];
    const bool is_header = code_.flow.loops.is_header(block_);
    std::vector<Candidate> candidates;
    for (const LiveValue live : allocation_.next_uses.on_entry(block_)) {
      if (allocation_.next_uses.home(live.value) == block_) continue;
      const Reg reg = main.find(live.value);
      if (reg == kNoReg && !is_header) continue;
      const bool stored = std::all_of(earlier_.begin(), earlier_.end(),
                                      [&](BlockId from) { return allocation_.on_exit[from].is_stored(live.value); });
      candidates.push_back({live.value, live.distance, kNone, reg, stored});
    }
    const ssa::Values& params = code_.function.blocks[block_].params;
    for (std::uint32_t i = 0; i < params.size(); ++i) {
      Candidate candidate = {params[i], allocation_.next_uses.on_entry(block_, params[i]), i, kNoReg, false};
      candidate.reg = main.find(incoming(candidate, main_));
      if (candidate.distance != kNever) candidates.push_back(candidate);
    }
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Candidate& a, const Candidate& b) { return a.distance < b.distance; });
    return candidates;
  }

  /// A far value is not loaded on one path just to match another.
  bool is_worth_keeping(const Candidate& candidate) const {
    const auto is_at_hand = [&](BlockId from) {
      const Value value = incoming(candidate, from);
      return code_.is_floating(value) || allocation_.on_exit[from].find(value) != kNoReg;
    };
    if (candidate.is_near()) return true;
    return candidate.param == kNone ? std::all_of(earlier_.begin(), earlier_.end(), is_at_hand) : is_at_hand(main_);
  }

  int register_count(bool real) const { return std::popcount(allocation_.target.allocatable[real]); }

  /// Where not all values fit, full registers would only be spilled again on the next branch.
  ByClass<int> elbow_room() const {
    ByClass<int> live = {0, 0};
    for (const LiveValue each : allocation_.next_uses.on_entry(block_))
      ++live[ssa::is_real(code_.function[each.value].type)];
    return {live[0] > register_count(false) ? kElbowRoom : 0, live[1] > register_count(true) ? kElbowRoom : 0};
  }

  void keep_nearest(std::vector<Candidate>& candidates, ByClass<int> taken) const {
    std::erase_if(candidates, [&](const Candidate& c) { return ++taken[is_real(c)] > register_count(is_real(c)); });
  }

  /// What the loop would store anyway is stored before it.
  void choose_for_loop(std::vector<Candidate>& candidates, const LoopDemands& demands) {
    avoided_ = demands.clobbered;
    const auto is_wiped = [&](bool real) {
      return 2 * std::popcount(allocation_.target.allocatable[real] & avoided_) > register_count(real);
    };
    ByClass<int> excess = {demands.pressure[0] - register_count(false), demands.pressure[1] - register_count(true)};
    for (auto candidate = candidates.rbegin(); candidate != candidates.rend() && !candidate->is_near(); ++candidate) {
      const bool real = is_real(*candidate);
      const bool is_idle = candidate->param == kNone && candidate->reg == kNoReg;
      // A parameter changes from trip to trip, so storing it early saves nothing.
      const bool may_stay = !is_wiped(real) || (candidate->reg != kNoReg && candidate->param != kNone);
      if (!is_idle && may_stay && excess[real] <= 0) continue;
      candidate->value = kNone;
      --excess[real];
    }
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.value == kNone; });
    for (Candidate& candidate : candidates) {
      if (candidate.param == kNone && (is_wiped(is_real(candidate)) || excess[is_real(candidate)] > 0))
        candidate.stored = true;
    }
    keep_nearest(candidates, {std::clamp(excess[0], 0, kElbowRoom), std::clamp(excess[1], 0, kElbowRoom)});
  }

  void place(const std::vector<Candidate>& candidates) {
    std::vector<bool> placed(candidates.size());
    const auto place_each = [&](const auto& choice) {
      for (std::size_t i = 0; i < candidates.size(); ++i) {
        const Candidate& candidate = candidates[i];
        const Reg reg =
            placed[i] ? kNoReg : first_of(choice(candidate) & allocation_.class_of(candidate.value) & ~result_.used);
        if (reg == kNoReg) continue;
        result_.put(reg, candidate.value, candidate.stored);
        if (candidate.param != kNone || code_.flow.loops.is_header(block_))
          allocation_.hints.settle(candidate.value, reg);
        placed[i] = true;
      }
    };
    place_each([&](const Candidate& c) { return c.param == kNone ? bit(c.reg) & ~avoided_ : 0; });
    place_each([&](const Candidate& c) { return bit(c.reg) & ~avoided_; });
    place_each([&](const Candidate& c) { return bit(allocation_.hints.wanted(c.value)) & ~avoided_; });
    place_each([&](const Candidate&) { return ~avoided_; });
    place_each([&](const Candidate& c) { return bit(c.reg); });
    place_each([&](const Candidate&) { return kEveryReg; });
  }

  Allocation& allocation_;
  const Code& code_;
  BlockId block_;
  std::vector<BlockId> earlier_;
  BlockId main_ = kNone;
  RegSet avoided_ = 0;
  Holdings result_;
};

}  // namespace

Holdings choose_holdings(Allocation& allocation, BlockId block) {
  if (allocation.is_join(block)) return Join(allocation, block).choose();
  const CodeBlock& code = allocation.code.blocks[block];
  Holdings holdings;
  if (block != ssa::kEntry) holdings = allocation.on_exit[allocation.code.flow.cfg.predecessors(block)[0].from];
  for (const Operand& arrival : code.arriving) holdings.put(arrival.reg, arrival.value, false);
  for_each_reg(holdings.used, [&](Reg reg) {
    if (allocation.next_uses.on_entry(block, holdings.held[reg]) == kNever) holdings.release(reg);
  });
  return holdings;
}

}  // namespace kiloton::native
