#include "machine/mir/term_printer.h"

#include <bit>
#include <cmath>
#include <utility>

#include "machine/mir/words.h"
#include "machine/print.h"

namespace kiloton::machine {
namespace mir {
namespace {

using Kind = Operand::Kind;

}  // namespace

TermPrinter::TermPrinter(const Program& program, Style style) : program_(program), style_(style) {
  const auto is_taken = [&](const ObjectType& object) { return is_sized(object.name, alias_prefix_); };
  while (std::any_of(program.object_types.begin(), program.object_types.end(), is_taken)) alias_prefix_ += '_';
}

void TermPrinter::name(std::string_view name) {
  if (name.empty() || !starts_word(name[0]) || !std::all_of(name.begin(), name.end(), continues_word) ||
      is_keyword(name)) {
    return quoted(name, '`');
  }
  text += name;
}

void TermPrinter::quoted(std::string_view bytes, char quote) {
  text += quote;
  for (const char byte : bytes) {
    if (byte == quote || byte == '\\') {
      put("\\{}", byte);
    } else if (byte == '\n' || byte == '\t') {
      text += byte == '\n' ? "\\n" : "\\t";
    } else if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      put("\\x{:02X}", static_cast<unsigned char>(byte));
    }
  }
  text += quote;
}

void TermPrinter::object_type(ObjectTypeId id) {
  if (id < kFixedObjectTypes) return name(kFixedObjectTypeTable[id].name);
  const std::string& own = program_.object_types[id].name;
  is_built_in_type(own) ? quoted(own, '`') : name(own);
}

void TermPrinter::spell(const Type& type) {
  switch (type.kind) {
    case Type::Kind::Bits:
      return put("bits{}", type.bits);
    case Type::Kind::Word:
      return put("w{}", type.bits);
    case Type::Kind::Real:
      return put("r{}", type.bits);
    case Type::Kind::CPointer:
      return put("cptr");
    case Type::Kind::Label:
      text += "label ";
      return name(program_.blocks[type.parts[0]].name);
    case Type::Kind::Objptr:
      return separated(
          type.parts, [&](ObjectTypeId id) { object_type(id); }, " | ");
    case Type::Kind::Packed:
      text += '[';
      separated(type.parts, [&](TypeId part) { spell(program_.types[part]); });
      text += ']';
  }
}

void TermPrinter::type(TypeId id) {
  const Type& whole = program_.types[id];
  if (style_ == Style::Message || whole.parts.size() < 2) return spell(whole);
  const auto [alias, is_new] = aliases_.try_emplace(id, aliases_.size());
  if (is_new) {
    std::swap(text, alias_text_);
    put("type {}{} = ", alias_prefix_, alias->second);
    spell(whole);
    text += '\n';
    std::swap(text, alias_text_);
  }
  put("{}{}", alias_prefix_, alias->second);
}

void TermPrinter::variable(const Operand& variable, bool remember) {
  variable.kind == Kind::Slot ? put("${}", variable.value) : name(program_.temporary_names[variable.value]);
  TypeId& latest = variable_types_.try_emplace(spelling_of(variable), kNone).first->second;
  if (style_ == Style::Message || latest == variable.type) return;
  if (remember) latest = variable.type;
  text += ':';
  type(variable.type);
}

void TermPrinter::constant(const Operand& constant, TypeId wanted) {
  const Type& own = program_.types[constant.type];
  const auto bits = static_cast<std::uint64_t>(constant.value);
  if (constant.type == kCPointer && bits == 0) return put("null");
  const bool is_real = own.kind == Type::Kind::Real;
  const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const bool is_finite_real =
      is_real && (own.bits == 32 ? std::isfinite(single) : std::isfinite(std::bit_cast<double>(bits)));
  if (is_finite_real) {
    const std::string digits = own.bits == 32 ? fmt::to_string(single) : fmt::to_string(std::bit_cast<double>(bits));
    put("{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "");
  } else if (is_real) {
    put("{:#x}", bits);
  } else {
    const unsigned unused = 64 - std::max(own.bits, 1U);
    own.bits <= 8 ? put("{}", bits) : put("{}", static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (literal_type(program_, wanted, is_finite_real) == constant.type) return;
  text += ':';
  type(constant.type);
}

void TermPrinter::memory(const Operand& place) {
  const bool is_element = place.kind == Kind::Element;
  const TypeId base = program_.operands[place.base].type;
  if (!is_element && program_.is_objptr(base) && place.type == kWord64 &&
      (place.value == kHeaderOffset || place.value == kLengthOffset)) {
    operand(place.base);
    return put(".{}", place.value == kHeaderOffset ? "header" : "length");
  }
  const ObjectType* object = program_.pointee(base) == kNone ? nullptr : &program_.object_types[program_.pointee(base)];
  const Field* field = object == nullptr ? nullptr : object->field_at(place.value);
  if (field != nullptr && field->offset == place.value && field->type == place.type &&
      (!is_element || place.scale == object->bytes)) {
    operand(place.base);
    if (is_element) {
      text += '[';
      operand(place.index);
      text += ']';
    }
    if (!is_element || object->fields.size() > 1) put(".{}", field - object->fields.data());
    return;
  }
  text += "at(";
  type(place.type);
  text += ", ";
  operand(place.base);
  if (is_element) {
    text += ", ";
    operand(place.index);
    put(", {}", place.scale);
  }
  put(", {})", place.value);
}

void TermPrinter::operand(OperandId id, TypeId wanted) {
  const Operand& operand = program_.operands[id];
  switch (operand.kind) {
    case Kind::Temporary:
    case Kind::Slot:
      return variable(operand, true);
    case Kind::Global:
    case Kind::Static:
      text += '@';
      return name(operand.kind == Kind::Global ? program_.globals[operand.value].name
                                               : program_.statics[operand.value].name);
    case Kind::Constant:
      return constant(operand, wanted);
    case Kind::Symbol:
      text += '&';
      return name(program_.symbols[operand.value].name);
    case Kind::Label:
      return type(operand.type);
    case Kind::GcState:
      return put("state");
    case Kind::State:
      return put("state.{}", kStateWords[operand.value]);
    case Kind::Cast:
      this->operand(operand.base);
      text += " as ";
      return type(operand.type);
    case Kind::Offset:
    case Kind::Element:
      return memory(operand);
  }
}

void TermPrinter::destination(OperandId id) {
  program_.operands[id].is_variable() ? variable(program_.operands[id], false) : operand(id);
}

void TermPrinter::assigned(OperandId id) {
  if (const Operand& place = program_.operands[id]; place.is_variable())
    variable_types_[spelling_of(place)] = place.type;
}

}  // namespace mir

std::string show_type(const Program& program, TypeId type) {
  mir::TermPrinter printer(program, mir::TermPrinter::Style::Message);
  printer.type(type);
  return std::move(printer.text);
}

std::string show_operand(const Program& program, OperandId operand) {
  mir::TermPrinter printer(program, mir::TermPrinter::Style::Message);
  printer.operand(operand);
  return std::move(printer.text);
}

}  // namespace kiloton::machine
