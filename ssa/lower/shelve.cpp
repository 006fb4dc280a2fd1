// Stores each chosen value where it is defined, and fetches it once in each other block that uses it.

#include "ssa/builder.h"
#include "ssa/checked.h"
#include "ssa/lower/lower.h"
#include "ssa/shelves.h"

namespace kiloton::ssa {
namespace {

/// For each value, its shelf or kNone. Empty if none has one.
std::vector<std::uint32_t> assign_shelves(const Function& function, std::size_t reach) {
  const Cfg cfg(function);
  const std::vector<BlockId> home = defining_blocks(function);
  std::vector<BlockId> last_reader(home.size(), kNone);
  std::vector<Access> reads;
  std::vector<Access> writes;
  for (const BlockId block : cfg.order()) {
    for_each_use(function, block, [&](Value value) {
      if (home[value] == kNone || home[value] == block || last_reader[value] == block) return;
      if (std::exchange(last_reader[value], block) == kNone) writes.push_back({value, home[value], value});
      reads.push_back({value, block, value});
    });
  }
  std::vector<Accesses> values = group_by_variable(reads, writes);
  const std::vector<Accesses> chosen = choose_for_shelves(function, cfg, values, reach);
  if (chosen.empty()) return {};
  std::vector<std::uint32_t> shelf_of(home.size(), kNone);
  std::uint32_t next = count_shelves(function);
  for (const Accesses value : chosen) shelf_of[value.writes[0].value] = next++;
  return shelf_of;
}

class Shelver {
 public:
  Shelver(Function& function, std::vector<std::uint32_t> shelf_of)
      : function_(function), shelf_of_(std::move(shelf_of)), at_hand_(shelf_of_.size()) {}

  void rewrite(BlockId block) {
    block_ = block;
    const std::vector<Value> insts = std::exchange(function_.blocks[block].insts, {});
    for (const Value param : function_.blocks[block].params) shelve(param, param);
    for (const Value value : insts) {
      fetch_arguments(value);
      function_.blocks[block].insts.push_back(value);
      shelve(value, value);
    }
    const Value last = function_.blocks[block].terminator;
    fetch_arguments(last);
    if (shelf_of_[last] != kNone) {
      // Nothing can follow a checked operation in its block, so its result is also worked out before it.
      const Inst checked = function_[last];
      const Op plain = find_checked(&CheckedOp::checked, checked.op)->result;
      shelve(last, Builder(function_, block).emit(plain, checked.type, checked.args));
    }
    for (Edge& edge : function_.blocks[block].edges) {
      for (Value& arg : edge.args) arg = fetch(arg);
    }
  }

 private:
  struct AtHand {
    BlockId block = kNone;
    Value value = kNone;
  };

  void shelve(Value value, Value equal) {
    if (shelf_of_[value] == kNone) return;
    function_.append(block_, {.op = Op::Shelve, .aux = shelf_of_[value], .args = {equal}});
    at_hand_[value] = {block_, value};
  }

  Value fetch(Value value) {
    if (shelf_of_[value] == kNone) return value;
    if (at_hand_[value].block != block_) {
      const Inst inst = {.op = Op::Fetch, .type = function_[value].type, .aux = shelf_of_[value]};
      at_hand_[value] = {block_, function_.append(block_, inst)};
    }
    return at_hand_[value].value;
  }

  void fetch_arguments(Value user) {
    Values args = function_[user].args;
    for (Value& arg : args) arg = fetch(arg);
    function_[user].args = std::move(args);
  }

  Function& function_;
  const std::vector<std::uint32_t> shelf_of_;
  std::vector<AtHand> at_hand_;
  BlockId block_ = kEntry;
};

}  // namespace

void shelve_values(const Module& module, Function& function) {
  if (function.blocks.size() <= module.shelf_reach) return;
  std::vector<std::uint32_t> shelf_of = assign_shelves(function, module.shelf_reach);
  if (shelf_of.empty()) return;
  Shelver shelver(function, std::move(shelf_of));
  for (BlockId block = 0; block < function.blocks.size(); ++block) shelver.rewrite(block);
}

}  // namespace kiloton::ssa
