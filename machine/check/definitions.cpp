// A block is checked forward, from the variables that its live list names. If it has no list, a read that the block
// itself does not define is a demand on its predecessors. Demands are traced back, one variable at a time, until each
// path meets a definition or a block that has a list. That costs what writing the lists out would have.

#include "machine/check/definitions.h"

#include <algorithm>
#include <utility>

#include "machine/limits.h"

namespace kiloton::machine::checking {
namespace {

constexpr std::uint64_t key_of(BlockId block, std::uint32_t cell) { return std::uint64_t{block} << 32U | cell; }

}  // namespace

Definitions::Definitions(Cursor& at)
    : at_(at), program_(at.program), footprints_(program_.operands.size()), traced_(program_.blocks.size(), kNone) {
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
  function_ = &function;
  is_tracing_ = std::any_of(function.blocks.begin() + 1, function.blocks.end(),
                            [&](BlockId id) { return !program_.blocks[id].live; });
}

void Definitions::define_disjoint(Range<OperandId> variables) {
  for (const OperandId variable : program_[variables]) {
    const auto [first, count] = footprints_[variable];
    for (std::uint32_t cell = first; cell < first + count; ++cell) {
      if (cells_[cell].block == at_.block)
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
  for (std::uint32_t cell = first; is_tracing_ && cell < first + count; ++cell)
    last_writers_[key_of(at_.block, cell)] = variable;
}

bool Definitions::holds(OperandId variable) const {
  const auto [first, count] = footprints_[variable];
  const auto cells = std::span(cells_).subspan(first, count);
  return std::all_of(cells.begin(), cells.end(),
                     [wanted = Cell{at_.block, variable}](Cell cell) { return cell == wanted; });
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
  const auto writer_of = [&](std::uint32_t cell) {
    return cells_[cell].block == at_.block ? cells_[cell].variable : kNone;
  };
  if (!settles(at_.block, variable, writer_of)) demands_.push_back({variable, at_.block, at_.position});
}

void Definitions::trace(const Demand& demand,
                        const boost::unordered_flat_map<BlockId, std::vector<BlockId>>& predecessors) {
  at_.block = demand.block;
  at_.position = demand.position;
  for (std::vector<BlockId> pending = {demand.block}; !pending.empty();) {
    const auto sources = predecessors.find(pending.back());
    pending.pop_back();
    if (sources == predecessors.end() || std::exchange(traced_[sources->first], demand.variable) == demand.variable)
      continue;
    for (const BlockId source : sources->second) {
      const auto writer_of = [&](std::uint32_t cell) {
        const auto found = last_writers_.find(key_of(source, cell));
        return found == last_writers_.end() ? kNone : found->second;
      };
      if (!settles(source, demand.variable, writer_of)) pending.push_back(source);
    }
  }
}

void Definitions::end_function() {
  if (!demands_.empty()) {
    boost::unordered_flat_map<BlockId, std::vector<BlockId>> predecessors;
    for (const BlockId id : function_->blocks) {
      for_each_successor(program_, program_.blocks[id].transfer,
                         [&](BlockId target) { predecessors[target].push_back(id); });
    }
    std::stable_sort(demands_.begin(), demands_.end(),
                     [](const Demand& a, const Demand& b) { return a.variable < b.variable; });
    for (const Demand& demand : demands_) trace(demand, predecessors);
    demands_.clear();
  }
  if (is_tracing_) last_writers_ = decltype(last_writers_)();  // clear() would keep, and go on paying for, the capacity
}

}  // namespace kiloton::machine::checking
