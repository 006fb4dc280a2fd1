#pragma once

#include <vector>

#include "native/code.h"

namespace kiloton::native {

/// Where values would like to be, so that moves vanish.
class Hints {
 public:
  explicit Hints(const Code& code);

  /// The register of what the value will become or be passed as, or kNoReg.
  Reg wanted(Value value) const;
  /// The register that a value had at its last join, or kNoReg.
  Reg settled(Value value) const { return hints_[value].settled; }
  void settle(Value value, Reg reg) { hints_[value].settled = reg; }

 private:
  struct Hint {
    Value partner = kNone;
    float weight = 0;
    Reg fixed = kNoReg;
    Reg settled = kNoReg;
  };

  std::vector<Hint> hints_;
};

}  // namespace kiloton::native
