#include "native/frames.h"

#include <algorithm>

namespace kiloton::native {
namespace {

std::vector<bool> loops_that_use_frame(const Code& code) {
  const ssa::Loops& loops = code.flow.loops;
  std::vector<bool> uses(loops.all().size());
  for (const BlockId block : loops.order()) {
    if (loops.of(block) != kNone && code.blocks[block].uses_frame && !code.frequencies.is_cold(block))
      uses[loops.of(block)] = true;
  }
  for (ssa::LoopId loop = 0; loop < uses.size(); ++loop) {
    if (uses[loop] && loops[loop].parent != kNone) uses[loops[loop].parent] = true;
  }
  return uses;
}

/// The chance that the frame is used from each block on, before any back edge.
std::vector<float> chances_of_need(const Code& code) {
  std::vector<float> chance(code.blocks.size(), 0);
  const auto& order = code.flow.loops.order();
  for (auto block = order.rbegin(); block != order.rend(); ++block) {
    const auto& edges = code.function.blocks[*block].edges;
    float total = 0;
    float needy = 0;
    for (std::uint32_t i = 0; i < edges.size(); ++i) {
      total += code.frequencies.of({*block, i});
      needy += code.frequencies.of({*block, i}) * chance[edges[i].target];
    }
    chance[*block] = code.blocks[*block].uses_frame ? 1 : total > 0 ? needy / total : 0;
  }
  return chance;
}

}  // namespace

void wrap_frames(Code& code) {
  if (code.slot_count == 0) return;
  const ssa::Loops& loops = code.flow.loops;
  const std::vector<bool> loop_uses_frame = loops_that_use_frame(code);
  const std::vector<float> chance = chances_of_need(code);
  constexpr float kLikely = 0.7F;
  constexpr float kPossible = 0.1F;
  std::vector<bool> framed(code.blocks.size());
  for (const BlockId id : loops.order()) {
    BlockId main = kNone;
    bool some_way_is_framed = false;
    for (const ssa::EdgeRef ref : code.flow.cfg.predecessors(id)) {
      const bool is_earlier = loops.position(ref.from) < loops.position(id);
      some_way_is_framed = some_way_is_framed || (framed[ref.from] && !code.frequencies.is_cold(ref.from));
      if (is_earlier && (main == kNone || code.frequencies.of(ref.from) > code.frequencies.of(main))) main = ref.from;
    }
    CodeBlock& block = code.blocks[id];
    const bool inherited = main != kNone && framed[main];
    framed[id] = inherited || chance[id] > (some_way_is_framed ? kPossible : kLikely) ||
                 (loops.is_header(id) && loop_uses_frame[loops.of(id)]);
    block.framed_on_entry = code.flow.cfg.predecessors(id).size() > 1 ? framed[id] : inherited;
    if (block.framed_on_entry != framed[id]) block.instrs.insert(block.instrs.begin(), {.role = Role::EnterFrame});
  }
  for (const BlockId id : loops.order()) {
    if (code.function.terminator(id).op != Op::Jump) continue;
    const bool wanted = code.blocks[code.function.blocks[id].edges[0].target].framed_on_entry;
    auto& instrs = code.blocks[id].instrs;
    if (wanted != framed[id]) instrs.insert(instrs.end() - 1, {.role = wanted ? Role::EnterFrame : Role::LeaveFrame});
  }
}

FrameLayout frame_at_call(const Code& code, BlockId block, bool is_framed, std::int32_t saved_words) {
  FrameLayout layout;
  layout.size = kSlotBytes * (1 + saved_words + (is_framed ? code.slot_count : 0));
  layout.source_seq = static_cast<std::uint32_t>(code.function.terminator(block).imm);
  for (const Operand& root : code.blocks[block].roots) {
    layout.entries.push_back(kSlotBytes *
                             (root.is(Kind::Saved) ? saved_words - root.offset : 1 + saved_words + root.offset));
  }
  std::sort(layout.entries.begin(), layout.entries.end());
  code.shelves.list_roots(block, kSlotBytes * (1 + saved_words), layout.entries);
  return layout;
}

}  // namespace kiloton::native
