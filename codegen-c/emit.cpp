#include "codegen-c/emit.h"

#include <algorithm>

#include "codegen-c/control.h"
#include "codegen-c/data.h"
#include "codegen-c/resumable.h"
#include "codegen-c/support.h"
#include "ssa/parallel.h"
#include "ssa/program_tables.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

constexpr std::size_t kLeastBlocksPerPiece = 8;

struct PieceRef {
  FunctionId function;
  std::uint32_t piece;
};

/// Shares the pieces, in order, among as few units of equal weight as `limit` allows.
std::vector<std::vector<PieceRef>> group_into_units(const std::vector<FramePlan>& plans, std::size_t limit) {
  std::size_t total = 0;
  for (const FramePlan& plan : plans) {
    for (const Piece& piece : plan.pieces) total += piece.weight;
  }
  const std::size_t share = total / (total / limit + 1) + 1;
  std::vector<std::vector<PieceRef>> units;
  std::size_t weight = 0;
  for (FunctionId id = 0; id < plans.size(); ++id) {
    for (std::uint32_t piece = 0; piece < plans[id].pieces.size(); ++piece) {
      if (weight >= share * units.size()) units.emplace_back();
      units.back().push_back({id, piece});
      weight += plans[id].pieces[piece].weight;
    }
  }
  return units;
}

/// The length of kt_values. Arguments start at its second word, since a resumption delivers a result in the first.
std::size_t count_passed_values(const Module& module) {
  std::size_t count = 1;
  for (const Function& function : module.functions) {
    count = std::max(count, 1 + function.blocks[kEntry].params.size());
    for (const Block& block : function.blocks) {
      const Inst& last = function[block.terminator];
      if (last.op == Op::Return || last.op == Op::Raise) count = std::max(count, last.args.size());
      if (last.op != Op::Call) continue;
      for (const Edge& edge : block.edges) count = std::max(count, function.blocks[edge.target].params.size());
    }
  }
  return count;
}

/// Before inline assembly gcc writes a line marker, and escapes nothing in the name of the source.
void tame_source_names(SourceLines& table) {
  const auto needs_escape = [](char c) { return c == '"' || c == '\\' || c == '\n'; };
  for (std::string& name : table.files) std::ranges::replace_if(name, needs_escape, '_');
}

}  // namespace

std::vector<std::string> emit(Module module, const EmitOptions& options) {
  if (!module.inline_asms.empty()) tame_source_names(module.source_lines);
  add_program_tables(module, {.run = module.symbol(kRunSymbol),
                              .start = module.symbol(kStartSymbol),
                              .stack_barrier = module.symbol(kBarrierSymbol)});
  const std::size_t block_weight = options.piece_weight / kLeastBlocksPerPiece + 1;
  std::vector<FramePlan> plans(module.functions.size());
  parallel_for(plans.size(), options.jobs,
               [&](std::size_t id) { split_heavy_blocks(module.functions[id], block_weight); });
  const std::vector<bool> resumable = find_resumable(module, options.piece_weight);
  parallel_for(plans.size(), options.jobs, [&](std::size_t id) {
    plans[id] = plan_frames(module, resumable, static_cast<FunctionId>(id), options.piece_weight);
  });

  const std::vector<std::vector<PieceRef>> groups = group_into_units(plans, options.unit_weight);
  const std::vector<bool> leavers = find_leavers(module);
  std::vector<std::string> texts(groups.size() + 1);
  parallel_for(texts.size(), options.jobs, [&](std::size_t index) {
    Unit unit(module, resumable, leavers);
    if (index == groups.size()) {
      unit.add_definitions(trampoline(count_passed_values(module), unit.resumer(module.main, 0)));
      write_data(unit);
    } else {
      for (const PieceRef ref : groups[index]) write_piece(unit, ref.function, plans[ref.function], ref.piece);
    }
    texts[index] = unit.text();
  });
  return texts;
}

std::vector<std::string> compiler_flags() {
  // Vectors that join neighbouring slots or fields defeat the processor's forwarding of stores to loads.
  return {"-std=c11", "-O2", "-w", "-fno-math-errno", "-fno-stack-protector", "-fno-tree-slp-vectorize"};
}

}  // namespace kiloton::codegen_c
