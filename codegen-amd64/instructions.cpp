#include "codegen-amd64/instructions.h"

#include <charconv>
#include <stdexcept>
#include <utility>

namespace kiloton::amd64 {
namespace {

using native::Kind;
using native::Operand;
using ssa::Op;
using ssa::Type;

unsigned width_index(Type type) { return std::countr_zero(bytes_of(type)); }

bool is_in_xmm(const Operand& operand) { return operand.is(Kind::Register) && is_xmm(operand.reg); }

void write_register(std::string& text, Reg reg, Type width) {
  if (is_xmm(reg)) return put(text, "%xmm{}", reg - kXmm0);
  text += '%';
  text += kIntegerNames[reg][width_index(width)];
}

/// Takes a width letter from the front of `rest`, if there is one.
Type take_width(std::string_view& rest, Type otherwise) {
  const std::size_t letter = rest.empty() ? std::string_view::npos : std::string_view("bwlq").find(rest[0]);
  if (letter == std::string_view::npos) return otherwise;
  rest.remove_prefix(1);
  return static_cast<Type>(letter);
}

}  // namespace

std::string InstructionWriter::constant_expression(ssa::Value value) {
  const ssa::Inst& inst = function_[value];
  return inst.op == Op::Address ? unit_.symbol(inst.aux, inst.imm)
                                : fmt::format("{:#x}", zero_extend(inst.imm, inst.type));
}

void InstructionWriter::write_operand(std::string& text, const Operand& operand, Type width) {
  switch (operand.kind) {
    case Kind::Register:
      return write_register(text, operand.reg, width);
    case Kind::Constant:
      if (function_[operand.value].op == Op::Address) return put(text, "${}", constant_expression(operand.value));
      if (!is_real(function_[operand.value].type)) return put(text, "${}", function_[operand.value].imm);
      text += unit_.pooled(constant_expression(operand.value));
      return;
    case Kind::Static:
      return put(text, "{}(%rip)",
                 unit_.symbol(function_[operand.value].aux, function_[operand.value].imm + operand.offset));
    case Kind::Slot:
    case Kind::Shelf:
      return put(text, "{}(%rsp)", native::kSlotBytes * (saved_words + operand.offset));
    default:
      if (operand.offset != 0) put(text, "{}", operand.offset);
      text += '(';
      if (operand.reg != native::kNoReg) write_register(text, operand.reg, Type::I64);
      if (operand.scale != 0) put(text, ",%{},{}", kIntegerNames[operand.index_reg][3], operand.scale);
      text += ')';
  }
}

std::string InstructionWriter::operand(const Operand& operand, Type width) {
  std::string text;
  write_operand(text, operand, width);
  return text;
}

void InstructionWriter::write_form(std::string& text, const native::Instr& instr, std::string_view table_label) {
  std::string_view rest = instr.form->text;
  if (rest.empty()) return;
  const auto take = [&] { return std::exchange(rest, rest.substr(1))[0]; };
  text += '\t';
  while (!rest.empty()) {
    const char next = take();
    if (next != '%') {
      text += next == ';' ? std::string_view("\n\t") : std::string_view(&next, 1);
      continue;
    }
    const Type width = take_width(rest, instr.type);
    // clang-format off
    switch (const char code = take(); code) {
      case '%': text += '%'; break;
      case 's': text += "bwlq"[width_index(instr.type)]; break;
      case 'f': text += instr.type == Type::F32 ? "ss" : "sd"; break;
      case 'c': text += kConditionNames[instr.condition]; break;
      case 't': text += table_label; break;
      case 'n': put(text, "{}", function_[instr.operands[take() - '0'].value].imm); break;
      case 'd': write_operand(text, instr.result, width); break;
      default: write_operand(text, instr.operands[code - '0'], width);
    }
    // clang-format on
  }
  text += '\n';
}

void InstructionWriter::write_inline_asm(std::string& text, const native::Instr& instr) {
  const ssa::Inst& source = function_[instr.source];
  std::vector<std::pair<Operand, Type>> operands;
  if (source.type != Type::None) operands.emplace_back(instr.result, source.type);
  for (std::size_t i = 0; i < source.args.size(); ++i)
    operands.emplace_back(instr.operands[i], function_[source.args[i]].type);
  const std::string& whole = unit_.program.module.inline_asms[source.aux].text;
  text += '\t';
  for (std::string_view rest = whole; !rest.empty();) {
    const char next = std::exchange(rest, rest.substr(1))[0];
    if (next != '%' || rest.starts_with('%')) {
      text += next;
      if (next == '%') rest.remove_prefix(1);
      continue;
    }
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc() || number >= operands.size()) {
      throw std::invalid_argument(fmt::format("a % names no operand in the inline assembly \"{}\"", whole));
    }
    rest.remove_prefix(end - rest.data());
    write_operand(text, operands[number].first, operands[number].second);
  }
  text += '\n';
}

void InstructionWriter::write_constant(std::string& text, const Operand& to, ssa::Value value) {
  const ssa::Inst& inst = function_[value];
  const std::uint64_t bits = zero_extend(inst.imm, inst.type);
  const bool is_number = inst.op == Op::Const;
  const bool is_short = is_number && std::in_range<std::int32_t>(static_cast<std::int64_t>(bits));
  if (is_in_xmm(to) && is_number && bits == 0) return put(text, "\txorps {0}, {0}\n", operand(to));
  if (is_in_xmm(to)) return put(text, "\tmovq {}, {}\n", unit_.pooled(constant_expression(value)), operand(to));
  if (to.in_memory() && !is_short) {
    return put(text, "\tmovq {}, %xmm15\n\tmovq %xmm15, {}\n", unit_.pooled(constant_expression(value)), operand(to));
  }
  if (!is_number) {
    const bool is_near = unit_.program.module.symbols[inst.aux].linkage == ssa::Linkage::Hidden &&
                         std::in_range<std::int32_t>(4 * (inst.imm / 2));
    if (is_near) return put(text, "\tleaq {}(%rip), {}\n", constant_expression(value), operand(to));
    return put(text, "\tmovq {}, {}\n", unit_.pooled(constant_expression(value)), operand(to));
  }
  if (to.in_memory() || bits > UINT32_MAX)
    return put(text, "\tmovq ${}, {}\n", static_cast<std::int64_t>(bits), operand(to));
  if (bits == 0) return put(text, "\txorl {0}, {0}\n", operand(to, Type::I32));
  put(text, "\tmovl ${}, {}\n", bits, operand(to, Type::I32));
}

void InstructionWriter::write_move(std::string& text, const Operand& to, const Operand& from) {
  if (from.is(Kind::Constant)) return write_constant(text, to, from.value);
  if (to.is(Kind::Saved)) {
    ++saved_words;
    if (is_in_xmm(from)) return put(text, "\tmovq {}, -8(%rsp)\n\tsubq $8, %rsp\n", operand(from));
    return put(text, "\tpushq {}\n", operand(from));
  }
  if (from.is(Kind::Saved)) {
    --saved_words;
    if (is_in_xmm(to)) return put(text, "\tmovq (%rsp), {}\n\taddq $8, %rsp\n", operand(to));
    return put(text, "\tpopq {}\n", operand(to));
  }
  if (to.in_memory() && from.in_memory())
    return put(text, "\tmovq {}, %xmm15\n\tmovq %xmm15, {}\n", operand(from), operand(to));
  const bool is_short = !to.in_memory() && !is_in_xmm(to) && !is_in_xmm(from) && !from.is(Kind::Static) &&
                        function_[from.value].type <= Type::I32;
  text += is_in_xmm(to) && is_in_xmm(from) ? "\tmovaps " : is_short ? "\tmovl " : "\tmovq ";
  write_operand(text, from, is_short ? Type::I32 : Type::I64);
  text += ", ";
  write_operand(text, to, is_short ? Type::I32 : Type::I64);
  text += '\n';
}

}  // namespace kiloton::amd64
