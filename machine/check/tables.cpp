#include <algorithm>

#include "machine/check/parts.h"
#include "machine/limits.h"

namespace kiloton::machine::checking {
namespace {

void check_source_maps(Cursor& at, const SourceMaps& maps) {
  at.position = maps.position;
  const auto require_below = [&](std::uint32_t index, std::size_t count, std::string_view what) {
    if (index >= count) at.fail("the source maps refer to {} {}, but have only {}", what, index, count);
  };
  if (maps.sources.size() < 2 || maps.seqs.size() < 2) at.fail("the source maps must start with <unknown> and <gc>");
  for (const SourceMaps::Entry& source : maps.sources) {
    require_below(source.name, maps.names.size(), "name");
    require_below(source.successor_seq, maps.seqs.size(), "sequence");
  }
  for (const auto& seq : maps.seqs) {
    for (const std::uint32_t source : seq) require_below(source, maps.sources.size(), "source");
  }
}

void check_frame(Cursor& at, const Frame& frame) {
  at.position = frame.position;
  const std::uint32_t limit = std::min(at.program.max_frame_size, kMaxFrameBytes);
  if (frame.size > limit) at.fail("expected a frame of at most {} bytes, found {}", limit, frame.size);
  if (frame.size % at.program.alignment != 0) {
    at.fail("expected a frame size that is a multiple of {}, found {}", at.program.alignment, frame.size);
  }
  for (const std::uint32_t offset : frame.pointer_offsets) {
    if (offset >= limit) at.fail("the frame's offset {} is past the largest frame, of {} bytes", offset, limit);
  }
}

void check_object_type(Cursor& at, const ObjectType& object) {
  const Program& program = at.program;
  at.position = object.position;
  if (object.bytes > kMaxObjectBytes) at.fail("the fields of {} take more than {} bytes", object.name, kMaxObjectBytes);
  std::uint32_t strictest = 1;
  bool seen_pointer = false;
  for (const Field& field : object.fields) {
    const Type& type = program.types[field.type];
    if (!type.is_storable() || type.kind == Type::Kind::Label)
      at.fail("a field cannot have type {}", at.type(field.type));
    const std::uint32_t alignment = std::min(type.bytes(), program.alignment);
    if (field.offset % alignment != 0)
      at.fail("the field of {} at offset {} is not aligned", object.name, field.offset);
    if (seen_pointer && !program.is_objptr(field.type)) at.fail("the pointer fields of {} must come last", object.name);
    seen_pointer = program.is_objptr(field.type);
    strictest = std::max(strictest, alignment);
  }
  if (object.kind == ObjectType::Kind::Weak && !object.fields.empty() && !seen_pointer) {
    at.mismatch(object.fields[0].type, "a pointer", "the target of a weak");
  }
  const std::uint32_t multiple = object.kind == ObjectType::Kind::Normal ? program.alignment : strictest;
  if (object.bytes % multiple != 0)
    at.fail("expected {} to take a multiple of {} bytes, found {}", object.name, multiple, object.bytes);
}

/// The runtime knows these by number.
void check_fixed_object_types(Cursor& at) {
  const std::vector<ObjectType>& types = at.program.object_types;
  if (types.size() < kFixedObjectTypes)
    at.fail("expected at least {} object types, found {}", +kFixedObjectTypes, types.size());
  for (ObjectTypeId id = 0; id < kFixedObjectTypes; ++id) {
    const FixedObjectType& fixed = kFixedObjectTypeTable[id];
    const bool has_elements =
        fixed.element == kUnit || (types[id].fields.size() == 1 && types[id].fields[0].type == fixed.element);
    at.position = types[id].position;
    if (types[id].kind != fixed.kind || !has_elements)
      at.fail("object type {} must be the runtime's {}", id, fixed.name);
  }
}

void require_constant(const Cursor& at, OperandId id) {
  const Operand::Kind kind = at.program.without_casts(id).kind;
  if (kind != Operand::Kind::Constant && kind != Operand::Kind::Static && kind != Operand::Kind::Symbol) {
    at.fail("expected a constant, found {}", at.operand(id));
  }
}

void check_static(Cursor& at, OperandChecker& operands, const StaticObject& object) {
  const Program& program = at.program;
  const ObjectType& type = program.object_types[object.type];
  for (const Init& init : program[object.inits]) require_constant(at, init.value);
  operands.check_inits(object.type, object.length, object.inits);
  if (!object.bytes.empty() && (type.kind != ObjectType::Kind::Sequence || type.bytes != 1)) {
    at.fail("a string cannot be a {}", type.name);
  }
  if (object.length != 0 && object.heap < heap_for(program, type)) {
    at.fail("{} has mutable {}, so it cannot be in this static heap", type.name,
            object.heap == Heap::Immutable ? "fields" : "pointer fields");
  }
}

void check_global(Cursor& at, OperandChecker& operands, const Global& global) {
  at.position = global.position;
  if (global.initial == kNone) at.fail("the dump does not give the value of the real global {}", global.index);
  require_constant(at, global.initial);
  operands.check(global.initial);
  at.require_subtype(at.program.operands[global.initial].type, global.type, "the first value of a global");
}

void check_main(Cursor& at) {
  const Program& program = at.program;
  at.position = {};
  if (program.main == kNone) at.fail("the program has no function named main");
  const Block& main = program.blocks[program.main];
  at.position = main.position;
  if (main.kind != BlockKind::Func) at.fail("the program's main, {}, is not a function", main.name);
  at.require_count(main.params.count, 0, "parameter", "the main function");
  const std::vector<TypeId>& results = program.exits[main.exits].results;
  if (!results.empty() && results != std::vector<TypeId>{kWord32})
    at.fail("the main function can return only a w32, its exit status");
}

}  // namespace

void check_tables(Cursor& at, OperandChecker& operands) {
  const Program& program = at.program;
  check_fixed_object_types(at);
  if (program.source_maps) check_source_maps(at, *program.source_maps);
  for (const Frame& frame : program.frames) check_frame(at, frame);
  for (const ObjectType& object : program.object_types) check_object_type(at, object);
  std::uint64_t static_bytes = 0;
  for (const StaticObject& object : program.statics) {
    at.position = object.position;
    check_static(at, operands, object);
    static_bytes += object_bytes(program.object_types[object.type], object.length, program.alignment);
    if (static_bytes > kMaxStaticBytes) at.fail("the static objects take more than {} bytes", kMaxStaticBytes);
  }
  for (const Global& global : program.globals) check_global(at, operands, global);
  check_main(at);
}

}  // namespace kiloton::machine::checking
