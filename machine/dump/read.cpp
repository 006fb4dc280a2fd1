// The tables at the head of a dump. They say some things twice, such as indices and the offsets of static objects; the
// copies are checked here and dropped.

#include "machine/read.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "machine/dump/code.h"
#include "machine/dump/touches.h"
#include "machine/limits.h"

namespace kiloton::machine {
namespace {

constexpr unsigned kOldestVersion = 20241230;
constexpr std::string_view kHeapLetters = "IMRD";

struct StateEntry {
  std::string_view name;
  std::int64_t amd64_offset;
  StateField field;
};

constexpr StateEntry kStateEntries[] = {
    {"frontier", 0, StateField::Frontier},
    {"limit", 8, StateField::Limit},
    {"stackTop", 16, StateField::StackTop},
    {"stackLimit", 24, StateField::StackLimit},
    {"exnStack", 32, StateField::ExnStack},
    {"atomicState", 68, StateField::AtomicState},
    {"generationalMaps.cardMapAbsolute", 936, StateField::CardMap},
    {"limitPlusSlop", 1064, StateField::LimitPlusSlop},
    {"signalsInfo.signalIsPending", 1228, StateField::SignalIsPending},
    {"sourceMaps.curSourceSeqIndex", 1488, StateField::SourceSeq},
    {"stackBottom", 1544, StateField::StackBottom},
};

/// Whether `text` can be a whole source name: `<gc>`, `f<TAB>a.sml: 3` or `f a.sml 1.5`.
bool is_whole_source_name(std::string_view text) {
  if (text.starts_with('<') && text.ends_with('>')) return true;
  const std::size_t last = text.find_last_not_of("0123456789");
  if (last == std::string_view::npos || last + 1 == text.size()) return false;
  return text[last] == '.' || text.substr(0, last + 1).ends_with(": ");
}

/// Names are not quoted. A narrow layout gives each its own line; on one line, only their shape tells where they end.
std::vector<std::string> split_source_names(std::string text) {
  std::erase(text, '\r');
  const bool one_line = text.find('\n') == std::string::npos;
  const std::string_view separator = one_line ? ", " : ",\n";
  std::vector<std::string> names;
  std::size_t start = 0;
  for (std::size_t end = text.find(separator); end != std::string::npos; end = text.find(separator, end + 1)) {
    if (end < start || (one_line && !is_whole_source_name(std::string_view(text).substr(start, end - start)))) continue;
    names.push_back(text.substr(start, end - start));
    start = std::min(text.find_first_not_of(' ', end + separator.size()), text.size());
  }
  names.push_back(text.substr(start));
  return names;
}

class DumpReader {
 public:
  DumpReader(const Source& source, const DumpOptions& options)
      : tables_(source), program_(tables_.program), in_(source), terms_(in_, tables_, options.state) {
    program_.alignment = options.alignment;
  }

  Program read() && {
    const std::string version = read_version();
    try {
      return read_rest();
    } catch (const Error& error) {
      if (version.starts_with(std::to_string(kOldestVersion))) throw;
      throw Error(error,
                  fmt::format("this dump is from MLton {}, and Kiloton is tested with {}", version, kOldestVersion));
    }
  }

 private:
  Program read_rest() {
    read_frames();
    if (in_.accept("SourceMaps:")) read_source_maps();
    in_.expect("ObjectTypes:");
    while (in_.peek() == 'o') read_object_type();
    for (std::size_t heap = 0; heap < kHeapLetters.size(); ++heap) {
      in_.expect(fmt::format("staticHeap{}:", kHeapLetters[heap]));
      in_.list([&] { read_static(static_cast<Heap>(heap)); });
    }
    if (program_.alignment == 0) program_.alignment = misplaced_references(4) < misplaced_references(8) ? 4 : 8;
    read_code(in_, terms_, tables_, offset_indices_);
    terms_.require_object_types();
    initialise_globals();
    resolve_heap_references();
    // Only weak pointers, and the finalizers built on them, can tell how long an object lives.
    if (program_.imports("GC_weakNew")) restore_touches(tables_);
    return std::move(program_);
  }

  std::string read_version() {
    const Position start = in_.position();
    if (!in_.accept("(* MLton")) {
      in_.fail(start, "this is not a dump of MLton's Machine IR: those start with `(* MLton VERSION *)`");
    }
    const std::string_view version = in_.word();
    unsigned date = 0;
    std::from_chars(version.begin(), version.end(), date);
    if (date < kOldestVersion) {
      in_.fail(version,
               fmt::format("this dump is from MLton {}, but Kiloton needs {} or later", version, kOldestVersion));
    }
    std::string kept(version);
    do {
      in_.text_until("\n");
    } while (in_.accept("(*"));
    if (in_.peek() != '{') {
      in_.fail(in_.position(), "this file from MLton is not Machine IR, which `-keep machine` writes");
    }
    return kept;
  }

  void require_index(Position position, std::uint32_t found, std::size_t expected) const {
    if (found != expected) in_.fail(position, fmt::format("expected index {}, found {}", expected, found));
  }

  void read_frames() {
    in_.expect("{handlesSignals =");
    program_.handles_signals = in_.boolean();
    in_.expect(", main =");
    program_.main = terms_.label();
    in_.expect(", maxFrameSize =");
    program_.max_frame_size = in_.index();
    in_.expect(", frameOffsets =");
    std::vector<std::vector<std::uint32_t>> offsets;
    in_.list([&] {
      const Position start = in_.position();
      const std::size_t expected = offsets.size();
      require_index(start, read_frame_offsets(in_, offsets.emplace_back()), expected);
    });
    in_.expect(", frameInfos =");
    in_.list([&] {
      Frame frame;
      const FrameIndices indices = read_frame(in_, frame);
      require_index(frame.position, indices.frame, program_.frames.size());
      if (indices.offsets >= offsets.size() || offsets[indices.offsets] != frame.pointer_offsets) {
        in_.fail(frame.position, fmt::format("these offsets differ from entry {} of frameOffsets", indices.offsets));
      }
      offset_indices_.push_back(indices.offsets);
      program_.frames.push_back(std::move(frame));
    });
    in_.expect("}");
  }

  void read_source_maps() {
    SourceMaps& maps = program_.source_maps.emplace();
    maps.position = in_.position();
    in_.expect("{sourceNames = (");
    std::string names = in_.text_until(" sourceSeqs = ");
    names.erase(std::min(names.rfind("),"), names.size()));
    maps.names = split_source_names(std::move(names));
    in_.list([&] {
      std::vector<std::uint32_t>& seq = maps.seqs.emplace_back();
      in_.list([&] {
        in_.expect("{sourceIndex =");
        seq.push_back(in_.index());
        in_.expect("}");
      });
    });
    in_.expect(", sources =");
    in_.list([&] {
      in_.expect("{sourceNameIndex =");
      const std::uint32_t name = in_.index();
      in_.expect(", successorSourceSeqIndex =");
      maps.sources.push_back({name, in_.index()});
      in_.expect("}");
    });
    in_.expect("}");
  }

  void read_field(ObjectType& object) {
    const TypeId type = terms_.type();
    object.fields.push_back({type, in_.accept("mut"), object.bytes});
    object.bytes += program_.types[type].bytes();
    if (object.bytes > kMaxObjectBytes || object.fields.size() > kMaxObjectBytes) {
      in_.fail(object.position, fmt::format("the fields take more than {} bytes", kMaxObjectBytes));
    }
  }

  void read_object_type() {
    ObjectType object{.name = fmt::format("opt_{}", program_.object_types.size()), .position = in_.position()};
    require_index(object.position, terms_.object_type(), program_.object_types.size());
    in_.expect("=");
    if (in_.accept("Stack")) {
      object.kind = ObjectType::Kind::Stack;
    } else if (in_.accept("Weak")) {
      object.kind = ObjectType::Kind::Weak;
      if (in_.some()) read_field(object);
    } else {
      object.kind = in_.accept("Sequence") ? ObjectType::Kind::Sequence : ObjectType::Kind::Normal;
      if (object.kind == ObjectType::Kind::Normal && !in_.accept("Normal")) in_.fail_expecting("a kind of object");
      in_.expect("{components =");
      in_.list([&] { read_field(object); });
      in_.expect(", hasIdentity =");
      object.has_identity = in_.boolean();
      in_.expect("}");
    }
    program_.object_types.push_back(std::move(object));
  }

  void read_inits() {
    in_.list([&] {
      in_.expect("{offset =");
      const std::uint32_t offset = in_.index(kMaxObjectBytes);
      in_.expect(", src =");
      const OperandId value = terms_.operand();
      program_.init_pool.push_back({offset, program_.operands[value].type, value});
      in_.expect("}");
    });
  }

  void read_static(Heap heap) {
    std::vector<StaticId>& members = heaps_[static_cast<unsigned>(heap)];
    StaticObject object{.name = fmt::format("{}{}", kHeapLetters[static_cast<unsigned>(heap)], members.size()),
                        .heap = heap,
                        .inits = {next_id(program_.init_pool), 0},
                        .position = in_.position()};
    const bool is_sequence = in_.accept("SequenceObject");
    if (!is_sequence) in_.expect("NormalObject");
    in_.expect("{init =");
    std::vector<std::uint32_t> element_ends;
    if (!is_sequence) {
      read_inits();
    } else if (in_.peek() == '"') {
      object.bytes = in_.string();
      object.length = object.bytes.size();
    } else {
      in_.list([&] {
        read_inits();
        element_ends.push_back(next_id(program_.init_pool));
      });
      object.length = element_ends.size();
    }
    in_.expect(", tycon =");
    object.type = terms_.object_type();
    in_.expect("}");
    object.inits.count = next_id(program_.init_pool) - object.inits.first;

    const auto kind = is_sequence ? ObjectType::Kind::Sequence : ObjectType::Kind::Normal;
    if (object.type >= program_.object_types.size() || program_.object_types[object.type].kind != kind) {
      in_.fail(object.position, fmt::format("opt_{} is not a type of this kind of object", object.type));
    }
    spread_elements(object, element_ends);
    members.push_back(next_id(program_.statics));
    program_.statics.push_back(std::move(object));
  }

  /// Makes offsets within elements into offsets within the sequence, whose type comes only after them.
  void spread_elements(const StaticObject& object, const std::vector<std::uint32_t>& element_ends) {
    const std::uint32_t stride = program_.object_types[object.type].bytes;
    if (object.length * stride > kMaxStaticBytes) {
      in_.fail(object.position, fmt::format("the object takes more than {} bytes", kMaxStaticBytes));
    }
    std::uint32_t next = object.inits.first;
    std::uint32_t start = 0;
    for (const std::uint32_t end : element_ends) {
      for (; next < end; ++next) {
        if (program_.init_pool[next].offset >= stride) in_.fail(object.position, "a field lies outside its element");
        program_.init_pool[next].offset += start;
      }
      start += stride;
    }
  }

  /// Where each static object's fields start within its heap.
  std::vector<std::uint64_t> heap_offsets(std::uint32_t alignment) const {
    std::vector<std::uint64_t> offsets;
    offsets.reserve(program_.statics.size());
    std::array<std::uint64_t, kHeapLetters.size()> ends{};
    for (const StaticObject& object : program_.statics) {
      const ObjectType& type = program_.object_types[object.type];
      std::uint64_t& end = ends[static_cast<unsigned>(object.heap)];
      offsets.push_back(end + prefix_bytes(type));
      end += object_bytes(type, object.length, alignment);
    }
    return offsets;
  }

  StaticId target_of(const TermReader::HeapReference& reference) const {
    const std::vector<StaticId>& members = heaps_[static_cast<unsigned>(reference.heap)];
    if (reference.index >= members.size()) {
      in_.fail(reference.position, fmt::format("the heap has only {} objects", members.size()));
    }
    return members[reference.index];
  }

  std::ptrdiff_t misplaced_references(std::uint32_t alignment) const {
    const std::vector<std::uint64_t> offsets = heap_offsets(alignment);
    const auto& references = terms_.heap_references();
    return std::count_if(references.begin(), references.end(), [&](const TermReader::HeapReference& reference) {
      return std::cmp_not_equal(offsets[target_of(reference)], reference.offset);
    });
  }

  void resolve_heap_references() {
    const std::vector<std::uint64_t> offsets = heap_offsets(program_.alignment);
    for (const TermReader::HeapReference& reference : terms_.heap_references()) {
      const StaticId target = target_of(reference);
      if (std::cmp_not_equal(offsets[target], reference.offset)) {
        in_.fail(reference.position,
                 fmt::format("expected this object's offset, {}, found {}", offsets[target], reference.offset));
      }
      program_.operands[reference.operand].value = target;
    }
  }

  void initialise_globals() {
    const std::vector<StaticId>& dynamic = heaps_[static_cast<unsigned>(Heap::Dynamic)];
    const std::vector<bool> assigned = assigned_globals(program_);
    for (GlobalId id = 0; id < program_.globals.size(); ++id) {
      Global& global = program_.globals[id];
      if (!program_.is_objptr(global.type)) {
        const bool is_unprinted = program_.types[global.type].kind == Type::Kind::Real && !assigned[id];
        if (!is_unprinted) global.initial = tables_.constant(global.type, 0);
      } else if (global.index < dynamic.size()) {
        const StaticId object = dynamic[global.index];
        const TypeId type = tables_.pointer_to(program_.statics[object].type);
        global.initial = next_id(program_.operands);  // not interned, as references still await their ids
        program_.operands.push_back({Operand::Kind::Static, type, object});
      } else {
        global.initial = tables_.constant(kWord64, 1);
      }
    }
  }

  Tables tables_;
  Program& program_;
  Scanner in_;
  TermReader terms_;
  std::vector<std::uint32_t> offset_indices_;
  std::array<std::vector<StaticId>, kHeapLetters.size()> heaps_;
};

}  // namespace

StateLayout::StateLayout() {
  for (const StateEntry& entry : kStateEntries) fields[entry.amd64_offset] = entry.field;
}

StateLayout::StateLayout(std::string_view constants) {
  for (const StateEntry& entry : kStateEntries) {
    const std::string key = fmt::format("offset::gcState.{} = ", entry.name);
    const std::size_t at = constants.find(key);
    std::int64_t offset = 0;
    if (at == std::string_view::npos ||
        std::from_chars(constants.begin() + at + key.size(), constants.end(), offset).ec != std::errc{}) {
      throw Error({"constants"}, {}, fmt::format("MLton's constants give no offset for gcState.{}", entry.name));
    }
    fields[offset] = entry.field;
  }
}

Program read_dump(const Source& source, const DumpOptions& options) { return DumpReader(source, options).read(); }

}  // namespace kiloton::machine
