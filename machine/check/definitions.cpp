// A block is checked forward, from the variables that its live list names. If it has no list, a read that the block
// itself does not define is a demand on its predecessors. Demands are traced back, 64 variables at a time, until each
// path meets a definition or a block that has a list.
//
// A run of blocks that can only follow one another, as a sequence of calls does, counts as one block, named by the
// first.

#include "machine/check/definitions.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "machine/limits.h"

namespace kiloton::machine::checking {
namespace {

constexpr std::uint64_t key_of(BlockId block, std::uint32_t cell) { return std::uint64_t{block} << 32U | cell; }

}  // namespace

Definitions::Definitions(Cursor& at)
    : at_(at), program_(at.program), footprints_(program_.operands.size()), run_of_(program_.blocks.size()) {
  std::iota(run_of_.begin(), run_of_.end(), 0);
  const auto slots_start = static_cast<std::uint32_t>(kClassCount * program_.temporary_names.size());
  std::uint32_t cell_count = slots_start;
  for (OperandId id = 0; id < program_.operands.size(); ++id) {
    const Operand& operand = program_.operands[id];
    const auto number = static_cast<std::uint32_t>(operand.value);
    if (operand.kind == Operand::Kind::Temporary) {
      footprints_[id] = {kClassCount * number + static_cast<unsigned>(class_of(program_.type_of(id))), 1};
    } else if (operand.kind == Operand::Kind::Slot && number < kMaxSlotOffset) {
      footprints_[id] = {slots_start + number, program_.type_of(id).bytes()};
      cell_count = std::max(cell_count, footprints_[id].first + footprints_[id].count);
    }
  }
  cells_.resize(cell_count);
}

void Definitions::begin_function(const Function& function) {
  is_tracing_ = !has_live_lists(program_, function);
  if (!is_tracing_) return;
  if (!flow_) flow_.emplace(program_.blocks.size());
  traced_in_.resize(cells_.size());
  find_runs(function);
}

void Definitions::find_runs(const Function& function) {
  for (const BlockId id : function.blocks) {
    for_each_successor(program_, program_.blocks[id].transfer,
                       [&](BlockId target) { predecessors_[target].push_back(id); });
  }
  for (std::size_t i = 1; i < function.blocks.size(); ++i) {
    const BlockId before = function.blocks[i - 1];
    const BlockId id = function.blocks[i];
    const Transfer& way_in = program_.blocks[before].transfer;
    if (way_in.next == id && way_in.handler == kNone && way_in.cases.count == 0 && predecessors_[id].size() == 1 &&
        !program_.blocks[id].live) {
      run_of_[id] = run_of_[before];
    }
  }
}

void Definitions::define_disjoint(Range<OperandId> variables) {
  for (const OperandId variable : program_[variables]) {
    const auto [first, count] = footprints_[variable];
    for (std::uint32_t cell = first; cell < first + count; ++cell) {
      if (cells_[cell].block != at_.block) continue;
      if (cells_[cell].variable == variable) at_.fail("{} is listed twice", at_.operand(variable));
      at_.fail("{} overlaps {}", at_.operand(variable), at_.operand(cells_[cell].variable));
    }
    define(variable);
  }
}

void Definitions::begin_block() {
  const Block& block = program_.blocks[at_.block];
  if (block.live) define_disjoint(*block.live);
  define_disjoint(block.params);
}

void Definitions::define(OperandId variable) {
  const auto [first, count] = footprints_[variable];
  std::fill_n(cells_.begin() + first, count, Cell{at_.block, variable});
  for (std::uint32_t cell = first; is_tracing_ && cell < first + count; ++cell) {
    if (last_writers_.insert_or_assign(key_of(run_of_[at_.block], cell), variable).second)
      written_cells_[run_of_[at_.block]].push_back(cell);
  }
}

OperandId Definitions::writer_in_run(Cell cell) const {
  return cell.block != kNone && run_of_[cell.block] == run_of_[at_.block] ? cell.variable : kNone;
}

bool Definitions::holds(OperandId variable) const {
  const auto [first, count] = footprints_[variable];
  const auto cells = std::span(cells_).subspan(first, count);
  return std::all_of(cells.begin(), cells.end(), [&](Cell cell) { return writer_in_run(cell) == variable; });
}

/// Whether `block` defines `variable`, or false if that is up to its predecessors.
template <typename Lookup>
bool Definitions::settles(BlockId block, OperandId variable, const Lookup& writer_of) const {
  const auto [first, count] = footprints_[variable];
  const OperandId writer = writer_of(first);
  for (std::uint32_t cell = first; cell < first + count; ++cell) {
    const OperandId other = cell == first ? writer : writer_of(cell);
    if (other != writer ||
        (other != kNone && (footprints_[other].first != first || footprints_[other].count != count))) {
      at_.fail("{} is read after {} has overwritten part of it", at_.operand(variable),
               at_.operand(other == kNone ? writer : other));
    }
  }
  if (writer != kNone) {
    const TypeId found = program_.operands[writer].type;
    const TypeId expected = program_.operands[variable].type;
    if (!at_.is_subtype(found, expected)) at_.mismatch(found, at_.type(expected), at_.operand(variable));
    return true;
  }
  const Block& source = program_.blocks[block];
  if (source.kind == BlockKind::Func) at_.fail("{} may be read before it is defined", at_.operand(variable));
  if (source.live) at_.fail("{} is not defined in block {}, nor in its live list", at_.operand(variable), source.name);
  return false;
}

void Definitions::use_slowly(OperandId variable) {
  const auto writer_of = [&](std::uint32_t cell) { return writer_in_run(cells_[cell]); };
  if (!settles(run_of_[at_.block], variable, writer_of)) demands_.push_back({variable, at_.block, at_.position});
}

/// Those of the variables being traced that `run` may settle.
Definitions::Mask Definitions::suspects(BlockId run) const {
  constexpr Mask kAll = ~Mask{0};
  if (program_.blocks[run].kind == BlockKind::Func || program_.blocks[run].live) return kAll;
  const auto written = written_cells_.find(run);
  if (written == written_cells_.end()) return 0;
  if (written->second.size() > BackwardFlow::kWidth) return kAll;
  Mask found = 0;
  for (const std::uint32_t cell : written->second) found |= traced_in_[cell];
  return found;
}

void Definitions::mark_traced(OperandId variable, Mask bit) {
  const auto [first, count] = footprints_[variable];
  for (Mask& traced : std::span(traced_in_).subspan(first, count)) traced = bit == 0 ? 0 : traced | bit;
}

void Definitions::pass_back(BlockId run, Mask live, std::span<const OperandId> variables) {
  const auto sources = predecessors_.find(run);
  if (sources == predecessors_.end()) return;
  for (const BlockId predecessor : sources->second) {
    const BlockId source = run_of_[predecessor];
    const auto writer_of = [&](std::uint32_t cell) {
      const auto found = last_writers_.find(key_of(source, cell));
      return found == last_writers_.end() ? kNone : found->second;
    };
    Mask unsettled = live;
    for (Mask rest = live & suspects(source); rest != 0; rest &= rest - 1) {
      if (settles(source, variables[std::countr_zero(rest)], writer_of)) unsettled ^= rest & -rest;
    }
    flow_->make_live(source, unsettled);
  }
}

/// Takes the leading demands, as many as name 64 variables. A fault has its true position only if they go `one_by_one`.
std::size_t Definitions::trace(std::span<const Demand> demands, bool one_by_one) {
  flow_->clear();
  std::vector<OperandId> variables;
  const auto follow = [&] { flow_->run([&](BlockId run, Mask live) { pass_back(run, live, variables); }); };
  std::size_t taken = 0;
  for (Mask bit = 0; taken < demands.size(); ++taken) {
    const Demand& demand = demands[taken];
    if (variables.empty() || variables.back() != demand.variable) {
      if (variables.size() == BackwardFlow::kWidth) break;
      bit = Mask{1} << variables.size();
      variables.push_back(demand.variable);
      mark_traced(demand.variable, bit);
    }
    at_.block = demand.block;
    at_.position = demand.position;
    flow_->make_live(run_of_[demand.block], bit);
    if (one_by_one) follow();
  }
  follow();
  for (const OperandId variable : variables) mark_traced(variable, 0);
  return taken;
}

void Definitions::end_function() {
  std::ranges::stable_sort(demands_, {}, &Demand::variable);
  for (std::span<const Demand> rest = demands_; !rest.empty();) {
    try {
      rest = rest.subspan(trace(rest, false));
    } catch (const Error&) {
      trace(rest, true);
      throw;
    }
  }
  demands_.clear();
  if (!is_tracing_) return;
  // clear() would keep, and go on paying for, the capacity.
  last_writers_ = decltype(last_writers_)();
  written_cells_ = decltype(written_cells_)();
  predecessors_ = decltype(predecessors_)();
}

}  // namespace kiloton::machine::checking
