#pragma once

// The optional passes. Each expects tidy functions, and the pipeline tidies them again afterwards. Each is explained at
// the head of its file.

#include "ssa/module.h"

namespace kiloton::ssa {

void simplify(const Module& module, Function& function);
void thread_jumps(const Module& module, Function& function);
void peel_loops(const Module& module, Function& function);
void unfold_loops(const Module& module, Function& function);
void share_divisions(const Module& module, Function& function);
void merge_twins(const Module& module, Function& function);
void unswitch_loops(const Module& module, Function& function);
void promote_fields(const Module& module, Function& function);
void make_selects(const Module& module, Function& function);
void use_ranges(const Module& module, Function& function);
void sink(const Module& module, Function& function);

void summarize(Module& module, unsigned jobs);
void drop_arguments(Module& module, unsigned jobs);
void specialize(Module& module, unsigned jobs);
void inline_calls(Module& module, unsigned jobs);
void inline_recursion(Module& module, unsigned jobs);
void inline_shortcuts(Module& module, unsigned jobs);
void make_tail_calls(Module& module, unsigned jobs);
void unroll_loops(Module& module, unsigned jobs);
void loop_tail_constructors(Module& module, unsigned jobs);

}  // namespace kiloton::ssa
