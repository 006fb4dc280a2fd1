#pragma once

#include <cstdint>

#include "ssa/module.h"

namespace kiloton::ssa {

/// The members of kt_program (abi/program.h) that an emitter defines.
struct EntryPoints {
  SymbolId run = kNone;
  SymbolId start = kNone;
  SymbolId stack_barrier = kNone;
  SymbolId watermark = stack_barrier;  // this and the next differ from it only for the sake of unwinders
  SymbolId segment_end = stack_barrier;
  SymbolId site_tables = kNone;  // may stay kNone
  std::uint64_t site_table_count = 0;
};

/// Appends kt_program, and the tables and strings that it points to, to the module's read-only data.
void add_program_tables(Module& module, const EntryPoints& entry_points);

}  // namespace kiloton::ssa
