#include <algorithm>
#include <array>
#include <string_view>

#include "ssa/lift/context.h"

namespace kiloton::ssa::lifting {
namespace {

using machine::Heap;
using machine::ObjectType;
using Kind = machine::Operand::Kind;

static_assert(static_cast<int>(Heap::Dynamic) == KT_STATICS_COUNTED &&
              static_cast<int>(Heap::Root) == KT_STATICS_ROOTS);
static_assert(static_cast<int>(ObjectType::Kind::Weak) == KT_KIND_WEAK &&
              static_cast<int>(ObjectType::Kind::Sequence) == KT_KIND_SEQUENCE);
static_assert(machine::kHeaderOffset == KT_HEADER_OFFSET && machine::kLengthOffset == KT_LENGTH_OFFSET);

constexpr std::uint32_t kWordBytes = 8;

class StaticsLifter {
 public:
  StaticsLifter(Context& context, Module& module) : context_(context), program_(context.program), module_(module) {}

  void run() {
    for (const ObjectType& type : program_.object_types) lift_object_type(type);
    context_.statics.reserve(program_.statics.size());
    for (const machine::StaticObject& object : program_.statics) {
      const ObjectType& type = program_.object_types[object.type];
      context_.statics.push_back(reserve(object.heap, object.type, prefix_bytes(type), object.length * type.bytes));
    }
    for (machine::StaticId id = 0; id < program_.statics.size(); ++id) fill(program_.statics[id], context_.statics[id]);
    context_.globals.resize(program_.globals.size());
    const std::vector<bool> assigned = machine::assigned_globals(program_);
    place_globals(assigned, Heap::Mutable);
    place_globals(assigned, Heap::Root);
  }

 private:
  void lift_object_type(const ObjectType& type) {
    const auto pointers = static_cast<std::uint32_t>(std::count_if(
        type.fields.begin(), type.fields.end(), [&](machine::Field field) { return program_.is_objptr(field.type); }));
    module_.object_types.push_back({static_cast<std::uint8_t>(type.kind), static_cast<std::uint8_t>(type.has_identity),
                                    0, type.bytes - pointers * kWordBytes, pointers});
    context_.first_regions.push_back(context_.first_global_region);
    context_.first_global_region += type.fields.size();
  }

  Data& data_of(SymbolId symbol) { return module_.data[module_.symbols[symbol].data]; }

  SymbolId symbol_of(Heap heap) {
    constexpr std::array<std::string_view, KT_STATICS_COUNT> kNames = {"kt_immutable_statics", "kt_mutable_statics",
                                                                       "kt_root_statics", "kt_counted_statics"};
    SymbolId& symbol = module_.statics[static_cast<unsigned>(heap)];
    if (symbol == kNone) {
      symbol = module_.symbol(kNames[static_cast<unsigned>(heap)]);
      module_.symbols[symbol].data = static_cast<std::uint32_t>(module_.data.size());
      module_.data.push_back({symbol, heap != Heap::Immutable});
    }
    return symbol;
  }

  void put(Place place, std::int64_t offset, std::uint64_t bits, std::uint32_t bytes = kWordBytes) {
    std::uint8_t* const out = data_of(place.symbol).bytes.data() + place.offset + offset;
    for (std::uint32_t i = 0; i < bytes; ++i) out[i] = static_cast<std::uint8_t>(bits >> (8 * i));
  }

  /// Adds a zeroed object with its header.
  Place reserve(Heap heap, machine::ObjectTypeId type, std::uint64_t prefix, std::uint64_t field_bytes) {
    const SymbolId symbol = symbol_of(heap);
    std::vector<std::uint8_t>& bytes = data_of(symbol).bytes;
    const Place place{symbol, static_cast<std::int64_t>(bytes.size() + prefix)};
    bytes.resize(machine::align_up(place.offset + field_bytes, KT_OBJECT_ALIGNMENT));
    put(place, KT_HEADER_OFFSET, machine::header_of(type));
    return place;
  }

  void put_operand(Place place, std::int64_t offset, machine::OperandId id) {
    const machine::Operand& value = program_.without_casts(id);
    if (value.kind == Kind::Constant) return put(place, offset, value.value, program_.types[value.type].bytes());
    const Place target =
        value.kind == Kind::Static ? context_.statics[value.value] : Place{context_.symbols[value.value]};
    put(place, offset, 0);
    data_of(place.symbol)
        .relocations.push_back({static_cast<std::uint64_t>(place.offset + offset), target.symbol, target.offset});
  }

  void fill(const machine::StaticObject& object, Place place) {
    const ObjectType& type = program_.object_types[object.type];
    const KtObjectType& layout = module_.object_types[object.type];
    if (type.kind == ObjectType::Kind::Sequence) put(place, KT_LENGTH_OFFSET, object.length);
    std::copy(object.bytes.begin(), object.bytes.end(), data_of(place.symbol).bytes.begin() + place.offset);
    for (std::uint64_t element = 0; layout.pointer_count != 0 && element < object.length; ++element) {
      for (std::uint32_t offset = layout.plain_bytes; offset < type.bytes; offset += kWordBytes) {
        put(place, static_cast<std::int64_t>(element * type.bytes + offset), KT_FILLER);
      }
    }
    for (const machine::Init& init : program_[object.inits]) put_operand(place, init.offset, init.value);
  }

  /// The assigned pointer globals become the fields of one root object, and the others those of a mutable one.
  void place_globals(const std::vector<bool>& assigned, Heap heap) {
    const bool pointers = heap == Heap::Root;
    std::vector<machine::GlobalId> members;
    for (machine::GlobalId id = 0; id < program_.globals.size(); ++id) {
      if (assigned[id] && program_.is_objptr(program_.globals[id].type) == pointers) members.push_back(id);
    }
    if (members.empty()) return;
    const auto count = static_cast<std::uint32_t>(members.size());
    const auto type = static_cast<machine::ObjectTypeId>(module_.object_types.size());
    module_.object_types.push_back({KT_KIND_NORMAL, 1, 0, pointers ? 0 : count * kWordBytes, pointers ? count : 0});
    Place place = reserve(heap, type, KT_NORMAL_PREFIX, std::uint64_t{count} * kWordBytes);
    for (const machine::GlobalId id : members) {
      put_operand(place, 0, program_.globals[id].initial);
      context_.globals[id] = place;
      place.offset += kWordBytes;
    }
  }

  Context& context_;
  const machine::Program& program_;
  Module& module_;
};

}  // namespace

void lift_statics(Context& context, Module& module) { StaticsLifter(context, module).run(); }

}  // namespace kiloton::ssa::lifting
