#pragma once

#include "machine/program.h"
#include "ssa/module.h"

namespace kiloton::ssa {

struct LiftOptions {
  unsigned jobs = 1;
  bool source_lines = false;  // give instructions their origins
  std::size_t shelf_reach = kShelfReach;
};

/// Turns a program that has passed machine::check into SSA form, with no heap checks, signal polls or write barriers.
/// It leaves the module's magic, profile_kind, profile_stack and runtime_words for the caller to set.
Module lift(const machine::Program& program, const LiftOptions& options = {});

}  // namespace kiloton::ssa
