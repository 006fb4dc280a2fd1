// A value is in its C variable, in its slot, or in both. One pass in block order follows this, much as a register
// allocator would if it had a register for every value and each call destroyed them all:
//
// - A value is stored by the first call that it outlives, and loaded by the first instruction that then needs it.
// - Where paths meet, it stays in each place that all of them have it in. With no such place, it is loaded.
// - A loop with calls stores what lives through it beforehand. A loop without any loads what it uses beforehand.
// - An edge to another piece leaves everything in slots.
//
// Only values that outlive an ML call or a piece own a slot, called their home. A suspending C call is nearly always
// the slow path of a heap check, so it borrows free slots and loads all that it stored: the fast path is untouched.
//
// Stores happen only at the end of a block, after all its loads. So two homes need differ only if their values are both
// live there, and SSA form lets us colour them greedily.

#include "codegen-c/frame_plan.h"

#include <algorithm>

#include "codegen-c/resumable.h"
#include "ssa/liveness.h"
#include "ssa/shelves.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

using Places = std::uint8_t;
constexpr Places kVariable = 1;
constexpr Places kSlot = 2;

/// Hands out the lowest slots from `first` up that are not the home of any of `live`.
class FreeSlots {
 public:
  FreeSlots(std::uint32_t first, const std::vector<Value>& live, const std::vector<std::uint32_t>& homes)
      : next_(first) {
    for (const Value value : live) {
      if (homes[value] != kNone) taken_.push_back(homes[value]);
    }
    std::sort(taken_.rbegin(), taken_.rend());
  }

  std::uint32_t take() {
    for (; !taken_.empty() && taken_.back() == next_; taken_.pop_back()) ++next_;
    return next_++;
  }

 private:
  std::vector<std::uint32_t> taken_;
  std::uint32_t next_;
};

class Planner {
 public:
  Planner(const Module& module, const std::vector<bool>& resumable, FunctionId id, std::size_t piece_weight)
      : module_(module),
        resumable_(resumable),
        function_(module.functions[id]),
        flow_(function_),
        shelves_(function_, flow_.cfg),
        plan_{cut_into_pieces(function_, flow_.loops, resumable[id] ? piece_weight : SIZE_MAX),
              std::vector<BlockPlan>(function_.blocks.size())},
        live_in_(live_on_entry(function_, flow_.cfg)),
        in_places_(function_.blocks.size()),
        out_places_(function_.blocks.size()),
        homes_(function_.values.size(), kNone),
        places_(function_.values.size()) {}

  FramePlan run() {
    number_entries();
    assign_homes();
    find_loops_with_calls();
    for (const BlockId block : flow_.loops.order()) {
      enter(block);
      load_operands(block);
      if (plan_.blocks[block].site.entry != 0) plan_site(block);
      leave(block);
    }
    for (const BlockId block : flow_.loops.order()) plan_edges(block);
    plan_.shelf_count = shelves_.count();
    plan_.slot_count = std::max(plan_.slot_count, shelves_.count());
    for (const std::uint32_t home : homes_) {
      if (home != kNone) plan_.slot_count = std::max(plan_.slot_count, home + 1);
    }
    return std::move(plan_);
  }

 private:
  struct Held {
    Value value;
    Places places;
  };

  bool floats(Value value) const { return has(function_[value].op, kFloating); }
  bool crosses(BlockId from, BlockId to) const { return plan_.blocks[from].piece != plan_.blocks[to].piece; }
  Move home_of(Value value) const { return {value, homes_[value]}; }

  bool calls_resumable(BlockId block) const {
    const Inst& last = function_.terminator(block);
    return last.op == Op::Call && resumable_[last.aux];
  }

  std::vector<Value> live_out(BlockId block) const {
    std::vector<Value> live;
    for (const Edge& edge : function_.blocks[block].edges) {
      live.insert(live.end(), live_in_[edge.target].begin(), live_in_[edge.target].end());
    }
    std::stable_sort(live.begin(), live.end());
    live.erase(std::unique(live.begin(), live.end()), live.end());
    return live;
  }

  void number_entries() {
    for (std::uint32_t piece = 0; piece < plan_.pieces.size(); ++piece) {
      for (const BlockId block : plan_.pieces[piece].blocks) plan_.blocks[block].piece = piece;
    }
    for (const Piece& piece : plan_.pieces) {
      std::uint32_t entries = 0;
      for (const BlockId block : piece.blocks) {
        const auto edges = flow_.cfg.predecessors(block);
        if (std::any_of(edges.begin(), edges.end(), [&](EdgeRef edge) { return crosses(edge.from, block); })) {
          plan_.blocks[block].entry = ++entries;
        }
        const Inst& last = function_.terminator(block);
        if (calls_resumable(block) || (last.op == Op::CallC && suspends(module_.c_functions[last.aux]))) {
          plan_.blocks[block].site.entry = ++entries;
        }
      }
    }
  }

  void assign_homes() {
    std::vector<bool> needs_home(function_.values.size());
    for (const BlockId block : flow_.loops.order()) {
      for (const Edge& edge : function_.blocks[block].edges) {
        if (!calls_resumable(block) && !crosses(block, edge.target)) continue;
        for (const Value value : live_in_[edge.target]) needs_home[value] = true;
      }
    }
    for (const BlockId block : flow_.loops.order()) {
      if (plan_.blocks[block].entry != 0) {
        FreeSlots free(shelves_.count(), live_in_[block], homes_);
        for (const Value param : function_.blocks[block].params) homes_[param] = free.take();
      }
      const auto is_homeless = [&](Value value) { return needs_home[value] && homes_[value] == kNone; };
      bool any = false;
      for_each_definition(function_.blocks[block], [&](Value value) { any = any || is_homeless(value); });
      if (!any) continue;
      FreeSlots free(shelves_.count(), live_out(block), homes_);
      for_each_definition(function_.blocks[block], [&](Value value) {
        if (is_homeless(value)) homes_[value] = free.take();
      });
    }
  }

  void find_loops_with_calls() {
    const Loops& loops = flow_.loops;
    has_calls_.resize(loops.all().size());
    for (const BlockId block : loops.order()) {
      if (loops.of(block) != kNone && calls_resumable(block)) has_calls_[loops.of(block)] = true;
    }
    for (LoopId id = 0; id < has_calls_.size(); ++id) {
      if (crosses(loops[id].header, loops.blocks(loops[id]).back())) has_calls_[id] = true;
      if (has_calls_[id] && loops[id].parent != kNone) has_calls_[loops[id].parent] = true;
    }
  }

  Places places_after(BlockId block, Value value) const {
    const std::vector<Held>& held = out_places_[block];
    return std::partition_point(held.begin(), held.end(), [&](Held one) { return one.value < value; })->places;
  }

  void enter(BlockId block) {
    const std::vector<Value>& live = live_in_[block];
    for (const Value value : live) places_[value] = plan_.blocks[block].entry != 0 ? kSlot : kVariable | kSlot;
    for (const EdgeRef edge : flow_.cfg.predecessors(block)) {
      if (crosses(edge.from, block) || flow_.loops.position(edge.from) >= flow_.loops.position(block)) continue;
      for (const Value value : live) places_[value] &= places_after(edge.from, value);
    }
    for (const Value value : live) {
      if (places_[value] == 0) places_[value] = kVariable;
    }
    if (flow_.loops.is_header(block)) enter_loop(flow_.loops.of(block));
    for (const Value value : live) in_places_[block].push_back(places_[value]);
    for_each_definition(function_.blocks[block], [&](Value value) { places_[value] = kVariable; });
  }

  void enter_loop(LoopId id) {
    const Loop& loop = flow_.loops[id];
    if (has_calls_[id]) {
      for (const Value value : live_in_[loop.header]) places_[value] = kSlot;
    } else if (loop.parent == kNone || has_calls_[loop.parent]) {
      for (const BlockId block : flow_.loops.blocks(loop)) {
        for_each_use(function_, block, [&](Value value) { places_[value] |= kVariable; });
      }
    }
  }

  void load_operands(BlockId id) {
    const auto load_for = [&](Value user) {
      if (function_[user].op == Op::Touch) return;
      for (const Value value : function_[user].args) {
        if (floats(value) || (places_[value] & kVariable) != 0) continue;
        plan_.blocks[id].loads.push_back({user, home_of(value)});
        places_[value] |= kVariable;
      }
    };
    for (const Value value : function_.blocks[id].insts) load_for(value);
    load_for(function_.blocks[id].terminator);
  }

  void plan_site(BlockId block) {
    Site& site = plan_.blocks[block].site;
    const std::vector<Value> live = live_out(block);
    FreeSlots free(shelves_.count(), live, homes_);
    std::uint32_t slots = shelves_.count();
    std::vector<std::uint32_t> pointer_slots;
    for (const Value value : live) {
      const bool has_home = homes_[value] != kNone;
      const Move move = {value, has_home ? homes_[value] : free.take()};
      Places& places = places_[value];
      if ((places & kSlot) == 0) site.stores.push_back(move);
      if (calls_resumable(block)) places = kSlot;
      if ((places & kVariable) != 0) site.loads.push_back(move);
      if (has_home) places |= kSlot;
      slots = std::max(slots, move.slot + 1);
      if (function_[value].type == Type::Ptr) pointer_slots.push_back(move.slot);
    }
    plan_.slot_count = std::max(plan_.slot_count, slots);
    std::sort(pointer_slots.rbegin(), pointer_slots.rend());
    for (const std::uint32_t slot : pointer_slots) site.layout.push_back((slots - slot) * kSlotBytes);
    shelves_.list_roots(block, (slots + 1 - shelves_.count()) * kSlotBytes, site.layout);
    site.layout.insert(site.layout.begin(),
                       {(slots + 1) * kSlotBytes, static_cast<std::uint32_t>(function_.terminator(block).imm),
                        static_cast<std::uint32_t>(site.layout.size())});
  }

  void leave(BlockId block) {
    for (const Value value : live_out(block)) out_places_[block].push_back({value, places_[value]});
    for (const Edge& edge : function_.blocks[block].edges) {
      EdgeMoves& moves = plan_.blocks[block].edges.emplace_back();
      for (const Value arg : edge.args) {
        if (!floats(arg) && (places_[arg] & kVariable) == 0) moves.loads.push_back(home_of(arg));
      }
    }
  }

  void plan_edges(BlockId block) {
    BlockPlan& plan = plan_.blocks[block];
    for (std::size_t index = 0; index < plan.edges.size(); ++index) {
      const BlockId target = function_.blocks[block].edges[index].target;
      EdgeMoves& moves = plan.edges[index];
      for (std::size_t i = 0; i < live_in_[target].size(); ++i) {
        const Value value = live_in_[target][i];
        const Places wanted = crosses(block, target) ? kSlot : in_places_[target][i];
        const Places missing = wanted & ~places_after(block, value);
        if (missing != 0) (missing == kSlot ? moves.stores : moves.loads).push_back(home_of(value));
      }
    }
    if (plan.entry == 0) return;
    for (std::size_t i = 0; i < live_in_[block].size(); ++i) {
      if ((in_places_[block][i] & kVariable) != 0) plan.entry_loads.push_back(home_of(live_in_[block][i]));
    }
    for (const Value param : function_.blocks[block].params) plan.passed.push_back(home_of(param));
    plan.entry_loads.insert(plan.entry_loads.end(), plan.passed.begin(), plan.passed.end());
  }

  const Module& module_;
  const std::vector<bool>& resumable_;
  const Function& function_;
  const Flow flow_;
  const Shelves shelves_;
  FramePlan plan_;
  const std::vector<std::vector<Value>> live_in_;
  std::vector<std::vector<Places>> in_places_;  // parallel to live_in_
  std::vector<std::vector<Held>> out_places_;   // by ascending value
  std::vector<std::uint32_t> homes_;
  std::vector<Places> places_;  // at the point that the pass has reached
  std::vector<bool> has_calls_;
};

}  // namespace

FramePlan plan_frames(const Module& module, const std::vector<bool>& resumable, FunctionId id,
                      std::size_t piece_weight) {
  return Planner(module, resumable, id, piece_weight).run();
}

}  // namespace kiloton::codegen_c
