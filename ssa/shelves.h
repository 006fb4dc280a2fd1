#pragma once

// Placing parameters, liveness and register allocation each cost the number of blocks times the variables that are live
// in each. Where that product is out of all proportion to a function's size, the variables that are live the longest
// between uses are put on shelves: words of the frame that only Shelve writes and only Fetch reads. They are then in no
// block's live set. Every path to a Fetch must pass a Shelve of its shelf. No two variables share a shelf.

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "abi/frames.h"
#include "ssa/cfg.h"

namespace kiloton::ssa {

/// A read of a variable's value on entry to a block, or the block's last write of it.
struct Access {
  std::uint32_t variable;
  BlockId block;
  Value value;
};

struct Accesses {
  std::span<const Access> reads;
  std::span<const Access> writes;
};

/// Sorts both lists, and groups them by variable. One that is never read is left out.
std::vector<Accesses> group_by_variable(std::vector<Access>& reads, std::vector<Access>& writes);

/// Removes and returns the variables that belong on shelves, pointers first, so that frame tables can list them as
/// runs. The rest are live along at most `reach` edges for each access, or all together along that many for each value.
std::vector<Accesses> choose_for_shelves(const Function& function, const Cfg& cfg, std::vector<Accesses>& variables,
                                         std::size_t reach);

/// One more than the highest shelf in use.
std::uint32_t count_shelves(const Function& function);

/// Shelves can make a frame so large that it must be touched at steps of this, lest it leap the stack's guard.
inline constexpr std::int32_t kStackProbe = KT_STACK_GUARD_BYTES / 2;

using ShelfSet = boost::dynamic_bitset<std::uint64_t>;

/// What an emitter must know of the shelves. They are consecutive words of the frame.
class Shelves {
 public:
  Shelves(const Function& function, const Cfg& cfg);

  std::uint32_t count() const { return count_; }
  /// Those that hold a live pointer during the call that ends `block`.
  ShelfSet roots(BlockId block) const;
  /// Adds them to the entries of a KtFrameLayout, in which the first shelf is at `offset`.
  void list_roots(BlockId block, std::uint32_t offset, std::vector<std::uint32_t>& entries) const;

 private:
  /// 64 shelves, or a multiple of that if all are live.
  struct Group {
    std::uint32_t first;
    std::uint32_t count;
    std::uint64_t live;
  };

  void add_roots(BlockId block, std::uint32_t first, std::uint64_t live);

  std::uint32_t count_;
  std::vector<std::vector<Group>> roots_;
};

}  // namespace kiloton::ssa
