#pragma once

// Register allocation, in one forward pass over blocks whose loops lie together. Within a block, a value is loaded when
// it is needed, and the value whose next use is farthest makes room (allocate.cpp). A value is stored only when it
// leaves its register, so paths that need no slot touch none. Where paths meet, the most frequent one sets the
// holdings, and a loop's header loads what the loop uses (joins.cpp). Last, values get slots, and each jump gets the
// moves that make the holdings at its two ends agree (slots.cpp). See Braun and Hack, "Register Spilling and Live-Range
// Splitting for SSA-Form Programs" (2009).

#include "native/hints.h"
#include "native/holdings.h"
#include "native/next_use.h"
#include "native/target.h"

namespace kiloton::native {

/// Gives every operand its place, and every call its roots.
void allocate_registers(const Target& target, Code& code);

/// What the stages share.
struct Allocation {
  Allocation(const Target& target, Code& code)
      : target(target),
        code(code),
        next_uses(code),
        hints(code),
        on_entry(code.blocks.size()),
        on_exit(code.blocks.size()) {}

  RegSet class_of(Value value) const { return target.allocatable[is_real(code.function[value].type)]; }
  bool is_join(BlockId block) const {
    return !code.blocks[block].has_arrivals &&
           code.function.terminator(code.flow.cfg.predecessors(block)[0].from).op == Op::Jump;
  }

  const Target& target;
  Code& code;
  NextUses next_uses;
  Hints hints;
  std::vector<Holdings> on_entry;
  std::vector<Holdings> on_exit;
};

/// Needs the holdings at the ends of all earlier blocks.
Holdings choose_holdings(Allocation& allocation, BlockId block);

void assign_slots_and_connect(Allocation& allocation);

}  // namespace kiloton::native
