// Runs the code on names in place of numbers. The state is a set of facts, "this location holds that value". Moves copy
// facts, a jump renames arguments to parameters, and paths that meet keep the facts that they share, until nothing
// changes. A collection voids every fact about a pointer, or a sum with one that serves as an address, that is not in a
// root. So a missing root shows as a later use of a location that no longer holds its value. Shelves are many,
// so each has just two bits: that it was written, and that no collection has passed it over since.

#include "native/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "native/moves.h"

namespace kiloton::native {
namespace {

using Fact = std::pair<std::uint32_t, Value>;
using Facts = std::set<Fact>;

struct State {
  Facts facts;
  ssa::ShelfSet written;
  ssa::ShelfSet valid;
};

class Checker {
 public:
  Checker(const Target& target, const Code& code)
      : target_(target), code_(code), on_entry_(code.blocks.size()), is_interior_(code.function.values.size()) {
    const ssa::Function& function = code.function;
    for (const ssa::Inst& access : function.values) {
      if (access.op != Op::Load && access.op != Op::Store) continue;
      const ssa::Inst& base = function[access.args[0]];
      if (base.op == Op::Add && (code.is_pointer(base.args[0]) || code.is_pointer(base.args[1])))
        is_interior_[access.args[0]] = true;
    }
  }

  /// Facts only dwindle, so a use that fails early would fail in the end too.
  void run() {
    on_entry_[ssa::kEntry] = State{{}, ssa::ShelfSet(code_.shelves.count()), ssa::ShelfSet(code_.shelves.count())};
    const auto& order = code_.flow.loops.order();
    for (pending_ = {0}; !pending_.empty();) {
      block_ = order[pending_.extract(pending_.begin()).value()];
      replay();
    }
  }

 private:
  void require(bool holds, std::string_view problem, Value value = kNone) const {
    if (holds) return;
    throw AllocationError(fmt::format("bad register allocation in {}, block ^{}: {}{}", code_.function.name, block_,
                                      problem, value == kNone ? "" : fmt::format(" %{}", value)));
  }

  std::vector<Value> contents(std::uint32_t location) const {
    std::vector<Value> values;
    for (auto fact = state_.facts.lower_bound({location, 0}); fact != state_.facts.end() && fact->first == location;
         ++fact) {
      values.push_back(fact->second);
    }
    return values;
  }

  void fill(std::uint32_t location, const std::vector<Value>& values) {
    state_.facts.erase(state_.facts.lower_bound({location, 0}), state_.facts.lower_bound({location + 1, 0}));
    for (const Value value : values) state_.facts.insert({location, value});
  }

  /// No earlier fact can name the value: the definition's block is first reached by a path that has not passed it.
  void define(const Operand& place) { fill(location_of(place), {place.value}); }

  void check_use(const Operand& operand) const {
    const auto holds = [&](Value value, std::uint32_t location) {
      require(state_.facts.contains({location, value}), "an operand's place does not hold", value);
    };
    for_each_value(operand, holds);
    if (operand.is(Kind::Slot) || operand.is(Kind::Saved)) holds(operand.value, location_of(operand));
  }

  void collect() {
    std::set<std::uint32_t> roots;
    for (const Operand& root : code_.blocks[block_].roots) {
      check_use(root);
      require(code_.is_pointer(root.value), "a root holds the non-pointer", root.value);
      require(roots.insert(location_of(root)).second, "a root is listed twice for", root.value);
    }
    std::erase_if(state_.facts, [&](const Fact& fact) {
      return is_interior_[fact.second] || (code_.is_pointer(fact.second) && !roots.contains(fact.first));
    });
    state_.valid &= code_.shelves.roots(block_);
  }

  void replay_move(const Operand& to, const Operand& from) {
    require(framed_ || !(to.is(Kind::Slot) || to.is(Kind::Shelf)), "there is no frame for", to.value);
    if (to.is(Kind::Shelf)) state_.written[to.offset] = state_.valid[to.offset] = true;
    if (location_of(to) == kNone) return check_use(from);
    if (from.is(Kind::Shelf))
      require((code_.is_pointer(to.value) ? state_.valid : state_.written).test(from.offset), "a shelf does not hold",
              to.value);
    if (from.is(Kind::Static) || from.is(Kind::Shelf)) return define(to);
    if (!from.is(Kind::Constant)) check_use(from);
    std::vector<Value> values = from.is(Kind::Constant) ? std::vector{from.value} : contents(location_of(from));
    if (from.is(Kind::Constant) && code_.function[to.value].op == Op::Param && !is_block_param(to.value))
      values.push_back(to.value);
    fill(location_of(to), values);
  }

  bool is_block_param(Value value) const {
    const auto& edges = code_.function.blocks[block_].edges;
    if (edges.empty()) return false;
    const ssa::Values& params = code_.function.blocks[edges[0].target].params;
    return std::find(params.begin(), params.end(), value) != params.end();
  }

  void replay_operation(const Instr& instr) {
    for (const Operand& operand : instr.operands) check_use(operand);
    const unsigned traits = instr.form == nullptr ? 0 : instr.form->traits;
    require((traits & kTied) == 0 || instr.result.reg == instr.operands[0].reg, "a tie is broken for",
            instr.result.value);
    if ((traits & kEarlyResult) != 0) {
      for_each_used_value(
          instr, [&](Value value, Reg reg) { require(reg != instr.result.reg, "an early result overwrites", value); });
    }
    if (instr.clobbers == kEveryReg && code_.function.terminator(block_).op != Op::TailCall) collect();
    for_each_reg(instr.clobbers, [&](Reg reg) { fill(reg, {}); });
    if (defined_value(instr) == kNone) return;
    const RegSet legal = target_.allocatable[is_real(code_.function[instr.result.value].type)];
    require((bit(instr.result.reg) & legal) != 0, "the wrong kind of register is given to", instr.result.value);
    define(instr.result);
  }

  void replay() {
    const CodeBlock& block = code_.blocks[block_];
    state_ = *on_entry_[block_];
    framed_ = block.framed_on_entry;
    for (const Operand& arrival : block.arriving) define(arrival);
    for (const Instr& instr : block.instrs) {
      if (instr.role == Role::Move) {
        replay_move(instr.result, instr.operands[0]);
      } else if (instr.role == Role::Swap) {
        const std::vector<Value> first = contents(instr.operands[0].reg);
        fill(instr.operands[0].reg, contents(instr.operands[1].reg));
        fill(instr.operands[1].reg, first);
      } else if (instr.role == Role::EnterFrame || instr.role == Role::LeaveFrame) {
        require(framed_ == (instr.role == Role::LeaveFrame), "the frame is entered or left twice");
        framed_ = !framed_;
        state_.facts.erase(state_.facts.lower_bound({location_of(in_slot(0)), 0}), state_.facts.end());
        state_.written.reset();
        state_.valid.reset();
      } else {
        replay_operation(instr);
      }
    }
    for (const ssa::Edge& edge : code_.function.blocks[block_].edges) follow(edge);
  }

  void follow(const ssa::Edge& edge) {
    require(code_.blocks[edge.target].framed_on_entry == framed_, "the frame differs across an edge");
    const ssa::Values& params = code_.function.blocks[edge.target].params;
    std::set<std::pair<Value, Value>> renamings;
    for (std::size_t i = 0; i < edge.args.size(); ++i) renamings.insert({edge.args[i], params[i]});
    const std::set<Value> rebound(params.begin(), params.begin() + static_cast<std::ptrdiff_t>(edge.args.size()));
    Facts passed;
    for (const auto& [location, value] : state_.facts) {
      if (!rebound.contains(value) && !code_.is_floating(value)) passed.insert({location, value});
      for (auto it = renamings.lower_bound({value, 0}); it != renamings.end() && it->first == value; ++it) {
        passed.insert({location, it->second});
      }
    }
    std::optional<State>& known = on_entry_[edge.target];
    if (!known) {
      known = State{std::move(passed), state_.written, state_.valid};
    } else {
      const auto lost = std::erase_if(known->facts, [&](const Fact& fact) { return !passed.contains(fact); });
      if (lost == 0 && known->written.is_subset_of(state_.written) && known->valid.is_subset_of(state_.valid)) return;
      known->written &= state_.written;
      known->valid &= state_.valid;
    }
    pending_.insert(code_.flow.loops.position(edge.target));
  }

  const Target& target_;
  const Code& code_;
  std::vector<std::optional<State>> on_entry_;
  std::vector<bool> is_interior_;
  std::set<std::uint32_t> pending_;
  BlockId block_ = kNone;
  State state_;
  bool framed_ = false;
};

}  // namespace

void check_allocation(const Target& target, const Code& code) { Checker(target, code).run(); }

}  // namespace kiloton::native
