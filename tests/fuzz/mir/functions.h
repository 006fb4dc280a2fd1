#pragma once

// The functions of one case. Every program ends: a function's first argument is its fuel, and a call goes either to an
// earlier function with no more fuel, or to any function with less. Loops count, or follow a list.

#include "tests/fuzz/mir/world.h"

namespace kiloton::fuzz {

struct Signature {
  enum class Shape : std::uint8_t {
    General,
    Tabulate,  // conses a list as long as its first argument, after the recursive call, and calls nothing else
    Map,       // likewise, from the list that is its second argument
    Repeat,    // as many times as its first argument says, tests the tree that is its second, as if it were a closure
  };

  Shape shape = Shape::General;
  Types params;
  Types results;
  std::uint64_t seed = 0;
  Operands variables = {};  // this and the next are set when it is first called
  BlockId entry = kNone;
};

class Functions {
 public:
  Functions(Code& code, Dice& dice, World& world);

  const std::vector<Signature>& all() const { return signatures_; }
  BlockId entry(std::size_t index);
  /// Writes the body of each function that has been called.
  void define_called();

 private:
  Code& code_;
  Dice& dice_;
  World& world_;
  std::vector<Signature> signatures_;
  std::vector<std::size_t> undefined_;
};

/// Adds a function with no parameters or results, which prints `case NAME` and then what it computes.
BlockId add_case(Code& code, Dice& dice, std::uint64_t name);

}  // namespace kiloton::fuzz
