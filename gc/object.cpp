#include "gc/object.h"

namespace kiloton::gc {
namespace {

Shape shape_for(size_t index, const KtObjectType& type) {
  if (index == KT_TYPE_STACK) return {1, 1, 0, Kind::Segment, true};
  if (index == KT_TYPE_THREAD) return {thread::kSize, thread::kFrames, 1, Kind::Normal, true};
  if (index == KT_TYPE_DEAD_WEAK || type.kind == KT_KIND_WEAK) {
    const Kind kind = index == KT_TYPE_DEAD_WEAK ? Kind::Normal : Kind::Weak;
    return {weak::kSize, weak::kSize - KT_NORMAL_PREFIX, 0, kind, true};
  }
  const size_t fields = type.plain_bytes + kWord * type.pointer_count;
  const bool is_sequence = type.kind == KT_KIND_SEQUENCE;
  return {.size = static_cast<uint32_t>(is_sequence ? fields : KT_NORMAL_PREFIX + round_up(fields, kWord)),
          .plain_bytes = type.plain_bytes,
          .pointer_count = type.pointer_count,
          .kind = is_sequence ? Kind::Sequence : Kind::Normal,
          .has_identity = type.has_identity != 0};
}

}  // namespace

Layouts::Layouts(const KtProgram& program) : frames_({program.site_tables, program.site_table_count}) {
  table_.make_room(program.object_type_count);
  for (size_t index = 0; index < program.object_type_count; ++index) {
    Shape shape = shape_for(index, program.object_types[index]);
    const bool is_small =
        shape.size / kWord <= 8 * sizeof shape.word_mask && shape.pointer_count <= Shape::kFewPointers;
    const bool is_aligned = shape.plain_bytes % kWord == 0 || shape.pointer_count == 0;
    if (shape.kind == Kind::Normal && is_small && is_aligned) shape.word_mask = (1U << shape.size / kWord) - 1;
    table_.push(shape);
  }
}

}  // namespace kiloton::gc
