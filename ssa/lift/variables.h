#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "ssa/shelves.h"

namespace kiloton::ssa::lifting {

/// Turns reads and writes of variables into pruned SSA form. A key names a variable. Each block's accesses must come
/// together and in order, and every block must be reachable.
class Variables {
 public:
  explicit Variables(Function& function) : function_(function) {}

  /// May give a stand-in, which finish() replaces.
  Value read(BlockId block, std::uint64_t key, Type type);
  void write(BlockId block, std::uint64_t key, Value value);
  /// Adds the block parameters, or shelves where those would be too many. Every path to a read must pass a write.
  void finish(std::size_t shelf_reach);

 private:
  struct Latest {
    std::uint32_t variable = 0;
    BlockId block = kNone;
    Value value = kNone;
    std::uint32_t write = kNone;  // of this block, in writes_
  };

  Latest& latest(std::uint64_t key);

  Function& function_;
  boost::unordered_flat_map<std::uint64_t, Latest> latest_;
  std::vector<Access> reads_;
  std::vector<Access> writes_;
};

}  // namespace kiloton::ssa::lifting
