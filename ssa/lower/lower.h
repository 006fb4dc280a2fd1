#pragma once

// Passes that spell out what the runtime and the emitters need of compiled code, in the order in which they must run.

#include "ssa/module.h"

namespace kiloton::ssa {

/// Marks the head of each loop as a place for a signal's handler, if the program has any.
void insert_polls(const Module& module, Function& function);

/// Replaces the calls of runtime functions that only get or set a field of kt_state.
void inline_accessors(Module& module, unsigned jobs);

/// How far beyond the frontier an emitter's heap check should prefetch, so that new objects are written into the cache.
inline constexpr int kPrefetchBytes = 1024;

/// Makes short sequences inline, and calls GC_sequenceAllocate only for long ones. Optional.
void inline_sequences(Module& module, unsigned jobs);

/// Puts a heap check ahead of allocation and, if the program handles signals, one that takes them on every cycle.
void insert_heap_checks(Module& module, unsigned jobs);

/// Replaces the calls that read a weak pointer. Any earlier, an allocation could sink between a test and its read, and
/// bring a collection with it. Optional.
void inline_weak_reads(const Module& module, Function& function);

/// Puts the write barrier of abi/state.h ahead of each store that may need it.
void insert_barriers(Module& module, unsigned jobs);

/// Puts values on shelves (ssa/shelves.h) where so many are live that an emitter would take too long.
void shelve_values(const Module& module, Function& function);

}  // namespace kiloton::ssa
