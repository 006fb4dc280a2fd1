// Clears functions from the leaves of the call graph upwards. A function on a cycle waits for itself, so it stays.

#include "codegen-c/resumable.h"

#include <algorithm>

#include "codegen-c/pieces.h"
#include "ssa/call_graph.h"
#include "ssa/shelves.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

constexpr unsigned kMaxUncheckedDepth = 8;

struct Node {
  std::vector<FunctionId> callers;  // once for each call
  std::size_t obstacles = 0;
  unsigned depth = 1;
};

}  // namespace

bool suspends(const CFunction& callee) { return callee.kind == CKind::Suspending || callee.kind == CKind::ReturnToC; }

bool leaves_thread(const Module& module, const CFunction& callee) {
  return callee.kind == CKind::ReturnToC || module.switches_threads(callee);
}

std::vector<bool> find_leavers(const Module& module) {
  return may_reach(module, [&](const Inst& last) {
    return last.op == Op::CallC && leaves_thread(module, module.c_functions[last.aux]);
  });
}

std::vector<bool> find_resumable(const Module& module, std::size_t piece_weight) {
  std::vector<Node> nodes(module.functions.size());
  std::vector<FunctionId> ready;
  for (FunctionId id = 0; id < nodes.size(); ++id) {
    const Function& function = module.functions[id];
    for (const Block& block : function.blocks) {
      const Inst& last = function[block.terminator];
      const bool calls_ml = last.op == Op::Call || last.op == Op::TailCall;
      if (calls_ml) nodes[last.aux].callers.push_back(id);
      if (calls_ml || (last.op == Op::CallC && suspends(module.c_functions[last.aux]))) ++nodes[id].obstacles;
    }
    if (id == module.main || statement_count(function) > piece_weight || count_shelves(function) != 0)
      ++nodes[id].obstacles;
    if (nodes[id].obstacles == 0) ready.push_back(id);
  }

  std::vector<bool> resumable(nodes.size(), true);
  while (!ready.empty()) {
    const FunctionId id = ready.back();
    ready.pop_back();
    if (nodes[id].depth > kMaxUncheckedDepth) continue;
    resumable[id] = false;
    for (const FunctionId caller : nodes[id].callers) {
      nodes[caller].depth = std::max(nodes[caller].depth, nodes[id].depth + 1);
      if (--nodes[caller].obstacles == 0) ready.push_back(caller);
    }
  }
  return resumable;
}

}  // namespace kiloton::codegen_c
