#pragma once

#include <array>

#include "native/code.h"

namespace kiloton::native {

/// Which value each register holds at some point. A value is in at most one, and a live value in none is in its slot.
struct Holdings {
  std::array<Value, kMaxRegs> held = {};
  RegSet used = 0;
  RegSet stored = 0;  // the used registers whose value is in its slot too

  Reg find(Value value) const {
    for (RegSet rest = used; rest != 0; rest &= rest - 1) {
      if (held[first_of(rest)] == value) return first_of(rest);
    }
    return kNoReg;
  }
  bool is_stored(Value value) const { return (bit(find(value)) & ~stored) == 0; }
  Operand place_of(Value value) const {
    const Reg reg = find(value);
    return reg == kNoReg ? in_slot(value) : in_register(value, reg);
  }
  void put(Reg reg, Value value, bool is_stored) {
    held[reg] = value;
    used |= bit(reg);
    stored = is_stored ? stored | bit(reg) : stored & ~bit(reg);
  }
  void release(Reg reg) {
    used &= ~bit(reg);
    stored &= ~bit(reg);
  }
};

}  // namespace kiloton::native
