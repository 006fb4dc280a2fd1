#include "machine/dump/terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "machine/limits.h"
#include "machine/numbers.h"

namespace kiloton::machine {
namespace {

using Kind = Operand::Kind;

constexpr std::array<std::string_view, kClassCount> kClassNames = {"W8", "W16", "W32", "W64", "P", "R32", "R64", "Q"};

std::uint32_t& entry(std::vector<std::uint32_t>& table, std::size_t index) {
  if (index >= table.size()) table.resize(index + 1, kNone);
  return table[index];
}

}  // namespace

bool TermReader::is_label(std::string_view word) {
  const std::size_t last = word.find_last_not_of("0123456789");
  return last != std::string_view::npos && last > 0 && last + 1 < word.size() && word[last] == '_';
}

BlockId TermReader::block(std::string_view name) {
  if (const auto found = blocks_.find(name); found != blocks_.end()) return found->second;
  if (!is_label(name)) in_.reject(name, "a label");
  const BlockId id = next_id(program_.blocks);
  blocks_.emplace(name, id);
  program_.blocks.push_back({.name = std::string(name), .position = in_.position_of(name.data())});
  return id;
}

BlockId TermReader::label() { return block(in_.word()); }

ObjectTypeId TermReader::object_type() {
  const Position start = in_.position();
  in_.expect("opt_");
  const ObjectTypeId id = in_.index(kMaxObjectTypes);
  if (id >= object_types_named_) {
    object_types_named_ = id + 1;
    highest_object_type_ = start;
  }
  return id;
}

void TermReader::require_object_types() const {
  if (object_types_named_ > program_.object_types.size()) {
    in_.fail(highest_object_type_, fmt::format("opt_{} is not defined", object_types_named_ - 1));
  }
}

/// Most of a dump repeats itself, so a phrase whose next `length` bytes have been seen before is not parsed again.
template <typename Read>
std::uint32_t TermReader::by_sight(TextMap& known, std::size_t length, const Read& read) {
  if (length == 0) return read();
  const std::string_view text = in_.ahead().substr(0, length);
  if (const auto found = known.find(text); found != known.end()) {
    in_.skip(length);
    return found->second;
  }
  std::string key(text);
  const std::uint64_t end = in_.offset() + length;
  const std::uint32_t id = read();
  if (in_.offset() == end) known.emplace(std::move(key), id);
  return id;
}

TypeId TermReader::objptr_type() {
  return by_sight(known_objptrs_, in_.ahead().find(')') + 1, [&] {
    Type type{Type::Kind::Objptr, 64};
    const Position start = in_.position();
    in_.list([&] { type.parts.push_back(object_type()); });
    if (type.parts.empty()) in_.fail(start, "a pointer must be able to point to something");
    return tables_.type(std::move(type));
  });
}

TypeId TermReader::type() {
  if (in_.peek() != '[') return simple_type();
  const Position start = in_.position();
  Type packed{Type::Kind::Packed};
  in_.list(
      [&] {
        packed.parts.push_back(simple_type());
        const Type& part = program_.types[packed.parts.back()];
        packed.bits += part.bits;
        if (part.kind > Type::Kind::Real || packed.bits > 64) in_.fail(start, std::string(kPackedRule));
      },
      "[]");
  return tables_.type(std::move(packed));
}

TypeId TermReader::simple_type() {
  if (in_.accept("Objptr")) return objptr_type();
  if (in_.accept("Word")) {
    const std::uint32_t bits = in_.index(65);
    if (bits >= 8 && std::has_single_bit(bits)) return kWord8 + std::countr_zero(bits / 8);
    return tables_.type({Type::Kind::Word, bits});
  }
  if (in_.accept("CPointer")) return kCPointer;
  if (in_.accept("Real64")) return kReal64;
  if (in_.accept("Real32")) return kReal32;
  if (in_.accept("Bits")) return tables_.type({Type::Kind::Bits, in_.index(65)});
  if (in_.accept("Label")) return tables_.type({Type::Kind::Label, 64, {label()}});
  in_.fail_expecting("a type");
}

/// The `): type` that ends an operand.
TypeId TermReader::annotation(Class storage) {
  in_.expect(")");
  if (!in_.accept(':')) in_.fail_expecting("`:` and a type, which -show-types false leaves out");
  const Position start = in_.position();
  const TypeId id = type();
  const Type& found = program_.types[id];
  const bool is_label_word = found.kind == Type::Kind::Label && storage == Class::Word64;
  if (!found.is_storable() || (class_of(found) != storage && !is_label_word)) {
    in_.fail(start, fmt::format("expected a type of class {}", kClassNames[static_cast<unsigned>(storage)]));
  }
  return id;
}

Class TermReader::storage_class(std::string_view word) {
  const std::string_view name = word.substr(word.size() > 1 && word[1] == 'V' ? 2 : 1);
  if (name == "P") return Class::Objptr;
  const auto* const found = std::find(kClassNames.begin(), kClassNames.end(), name);
  if (found == kClassNames.end()) in_.reject(word, "an operand");
  return static_cast<Class>(found - kClassNames.begin());
}

OperandId TermReader::constant(std::string_view word) {
  constexpr std::array<std::string_view, 6> kSuffixes = {":w8", ":w16", ":w32", ":w64", ":r32", ":r64"};
  const std::size_t colon = std::min(word.find(':'), word.size());
  const auto* const suffix = std::find(kSuffixes.begin(), kSuffixes.end(), word.substr(colon));
  if (suffix == kSuffixes.end()) in_.reject(word, "an operand");
  const auto type = static_cast<TypeId>(kWord8 + (suffix - kSuffixes.begin()));
  std::optional<std::uint64_t> bits;
  if (type >= kReal32) {
    std::string digits(word.substr(0, colon));
    std::replace(digits.begin(), digits.end(), '~', '-');
    bits = parse_real(digits, type);
  } else if (word.starts_with("0x")) {
    bits = parse_number<std::uint64_t>(word.substr(2, colon - 2), 16);
  }
  if (!bits || std::bit_width(*bits) > program_.types[type].bits) in_.reject(word, "a constant that fits its size");
  return tables_.constant(type, *bits);
}

OperandId TermReader::location(std::string_view word) {
  const char letter = word[0];
  const Class storage = storage_class(word);
  const auto row = static_cast<unsigned>(storage);
  const Position start = in_.position_of(word.data());
  in_.expect("(");
  const std::uint32_t index = in_.index(letter == 'S' ? kMaxSlotOffset : kMaxIndex);
  const TypeId type = annotation(storage);
  if (letter == 'S') return tables_.operand({Kind::Slot, type, index});
  if (letter == 'T') {
    std::uint32_t& name = entry(temporary_names_[row], index);
    if (name == kNone) name = tables_.temporary_name(fmt::format("{}{}", letter_of(storage), index));
    return tables_.operand({Kind::Temporary, type, name});
  }
  GlobalId& global = entry(globals_[row], index);
  if (global == kNone) {
    global = next_id(program_.globals);
    program_.globals.push_back({fmt::format("G{}{}", letter_of(storage), index), type, kNone, index, start});
  }
  return tables_.operand({Kind::Global, type, global});
}

OperandId TermReader::memory(std::string_view word, std::uint32_t depth) {
  Operand place{word[0] == 'O' ? Kind::Offset : Kind::Element};
  const Class storage = storage_class(word);
  const Position start = in_.position_of(word.data());
  in_.expect("(");
  place.base = operand(in_.word(), depth + 1);
  in_.expect(",");
  if (place.kind == Kind::Element) {
    place.index = operand(in_.word(), depth + 1);
    in_.expect(",");
    place.scale = static_cast<std::uint32_t>(in_.integer(1, 8));
    in_.expect(",");
  }
  place.value = in_.integer(INT32_MIN, INT32_MAX);
  place.type = annotation(storage);
  if (place.kind == Kind::Element || program_.operands[place.base].kind != Kind::GcState) return tables_.operand(place);

  const auto field = state_.fields.find(place.value);
  if (field == state_.fields.end()) {
    in_.fail(start, fmt::format("gcState has no field at offset {}; is the dump for another target?", place.value));
  }
  const OperandId state = tables_.state(field->second);
  if (program_.operands[state].type != place.type) in_.fail(start, "this field of gcState has another type");
  return state;
}

OperandId TermReader::heap_reference(std::string_view word) {
  const std::size_t heap = word.size() == 2 ? std::string_view("IMRD").find(word[1]) : std::string_view::npos;
  if (heap == std::string_view::npos) in_.reject(word, "an operand");
  HeapReference reference{static_cast<Heap>(heap), 0, 0, kNone, in_.position_of(word.data())};
  in_.expect("(");
  reference.index = in_.index();
  in_.expect(",");
  reference.offset = in_.index();
  // The value only tells objects apart until all the heaps are known.
  const auto key = static_cast<std::int64_t>(heap << 32U | reference.index);
  reference.operand = tables_.operand({Kind::Static, annotation(Class::Objptr), key});
  heap_references_.push_back(reference);
  return reference.operand;
}

Symbol::Scope TermReader::scope() {
  in_.expect(", symbolScope =");
  if (in_.accept("private")) return Symbol::Scope::Private;
  if (in_.accept("public")) return Symbol::Scope::Public;
  in_.expect("external");
  return Symbol::Scope::External;
}

OperandId TermReader::c_symbol() {
  in_.expect("{cty =");
  if (in_.some()) c_type();
  in_.expect(", name =");
  const std::string name(in_.word());
  const SymbolId symbol = tables_.symbol(name, scope());
  in_.expect("}");
  return tables_.operand({Kind::Symbol, kCPointer, symbol});
}

OperandId TermReader::operand(std::string_view word, std::uint32_t depth) {
  if (depth > kMaxNesting) in_.fail(word, fmt::format("an operand is nested more than {} deep", kMaxNesting));
  if (word.empty()) in_.reject(word, "an operand");
  if (is_label(word)) {
    const BlockId target = block(word);
    return tables_.operand({Kind::Label, tables_.type({Type::Kind::Label, 64, {target}}), target});
  }
  if (word[0] == 'T' || word[0] == 'S' || word[0] == 'G') return location(word);
  if (word[0] == 'O' || word[0] == 'X') return memory(word, depth);
  if (word[0] == 'H') return heap_reference(word);
  if (word == "Cast") {
    in_.expect("(");
    const OperandId base = operand(in_.word(), depth + 1);
    in_.expect(",");
    const TypeId to = type();
    in_.expect(")");
    return tables_.operand({.kind = Kind::Cast, .type = to, .base = base});
  }
  if (word == "<GCState>") return tables_.operand({Kind::GcState, kCPointer});
  if (word == "<Frontier>") return tables_.state(StateField::Frontier);
  if (word == "<StackTop>") return tables_.state(StateField::StackTop);
  if (word == "NULL") return tables_.constant(kCPointer, 0);
  return word == "CSymbol" ? c_symbol() : constant(word);
}

Range<OperandId> TermReader::operands() {
  const std::uint32_t first = next_id(program_.id_pool);
  in_.list([&] {
    if (program_.id_pool.size() - first == kMaxArguments) {
      in_.fail(in_.position(), fmt::format("there are more than {} arguments", kMaxArguments));
    }
    program_.id_pool.push_back(operand());
  });
  return {first, next_id(program_.id_pool) - first};
}

OperandId TermReader::variable() {
  const std::string_view word = in_.word();
  if (word.empty() || (word[0] != 'T' && word[0] != 'S')) in_.reject(word, "a temporary or a slot");
  return location(word);
}

CType TermReader::c_type() {
  if (in_.accept("CPointer")) return {Class::CPointer};
  if (in_.accept("Objptr")) return {Class::Objptr};
  const bool is_signed = in_.accept("Int");
  if (!is_signed && in_.peek() == 'R') return {class_of(program_.types[type()])};
  if (!is_signed) in_.expect("Word");
  const Position start = in_.position();
  const Type word{Type::Kind::Word, in_.index()};
  if (!word.is_storable()) in_.fail(start, "a C type has 8, 16, 32 or 64 bits");
  return {class_of(word), is_signed};
}

void TermReader::runtime_kind(CFunction& function) {
  constexpr std::pair<std::string_view, CFunction::Flag> kFlags[] = {
      {", mayGC =", CFunction::kMayCollect},
      {", maySwitchThreadsFrom =", CFunction::kSwitchesFrom},
      {", maySwitchThreadsTo =", CFunction::kSwitchesTo},
      {", modifiesFrontier =", CFunction::kModifiesFrontier},
      {", readsStackTop =", CFunction::kReadsStackTop},
      {", writesStackTop =", CFunction::kWritesStackTop},
  };
  in_.expect("Runtime {bytesNeeded =");
  if (in_.some()) function.bytes_needed = in_.index();
  in_.expect(", ensuresBytesFree =");
  if (in_.some()) function.ensures_bytes_free = in_.index();
  for (const auto& [text, flag] : kFlags) {
    in_.expect(text);
    if (in_.boolean()) function.flags |= flag;
  }
  in_.expect("}");
}

CFunction TermReader::describe_c_function() {
  CFunction function;
  in_.expect("{args =");
  in_.list([&] { function.args.push_back(type()); });
  in_.expect(", convention =");
  if (!in_.accept("stdcall")) in_.expect("cdecl");  // they differ only on 32-bit Windows
  in_.expect(", inline =");
  in_.boolean();  // such functions are known by name
  in_.expect(", kind =");
  if (in_.accept("Pure")) {
    function.flags |= CFunction::kPure;
  } else if (!in_.accept("Impure")) {
    runtime_kind(function);
  }
  in_.expect(", prototype = {args =");
  in_.list([&] { function.c_args.push_back(c_type()); });
  in_.expect(", res =");
  if (in_.some()) function.c_result = c_type();
  in_.expect("}, return =");
  function.result = type();
  const Symbol::Scope symbol_scope = scope();
  in_.expect(", target =");
  if (const std::string_view name = in_.word(); name != "<*>") function.symbol = tables_.symbol(name, symbol_scope);
  in_.expect("}");
  return function;
}

CFunctionId TermReader::c_function() {
  const std::string_view text = in_.ahead().substr(0, kMaxNameBytes);
  std::size_t length = text.find('}') + 1;
  while (length != 0 && !text.substr(0, text.rfind(' ', length - 1)).ends_with("target =")) {
    length = text.find('}', length) + 1;
  }
  return by_sight(known_c_functions_, length, [&] { return tables_.c_function(describe_c_function()); });
}

}  // namespace kiloton::machine
