#include "codegen-c/instructions.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "codegen-c/text.h"
#include "ssa/lower/lower.h"

namespace kiloton::codegen_c {

using namespace ssa;

namespace {

/// {a}, {b} and {c} are the operands. {u} and {s} are the first one's type, unsigned and signed, {bits} is its width,
/// and {mask} one less. {to} is the result's type, and {f} the suffix of libm's names. A product starts with 1u, or a
/// narrow word would be promoted to int, which can overflow.
std::string_view pattern(Op op, Type from, Type to) {
  const bool is_wide = bits_of(from) == 64;
  // clang-format off
  switch (op) {
    case Op::Copy: case Op::ExtendU: case Op::Truncate: return "({to}){a}";
    case Op::ExtendS: return "({to})({s}){a}";
    case Op::Add: return "{a} + {b}";
    case Op::Sub: return "{a} - {b}";
    case Op::Mul: return bits_of(from) < 32 ? "1u * {a} * {b}" : "{a} * {b}";
    case Op::MulHighS: return "(u64)((__int128_t)(i64){a} * (i64){b} >> 64)";
    case Op::MulHighU: return "(u64)((__uint128_t){a} * {b} >> 64)";
    case Op::Neg: case Op::FNeg: return "-{a}";
    case Op::DivS: return "({s}){a} / ({s}){b}";
    case Op::DivU: return "{a} / {b}";
    case Op::RemS: return "({s}){a} % ({s}){b}";
    case Op::RemU: return "{a} % {b}";
    case Op::And: return "{a} & {b}";
    case Op::Or: return "{a} | {b}";
    case Op::Xor: return "{a} ^ {b}";
    case Op::Not: return "~{a}";
    case Op::Shl: return "{a} << ({b} & {mask})";
    case Op::ShrS: return "({s}){a} >> ({b} & {mask})";
    case Op::ShrU: return "{a} >> ({b} & {mask})";
    case Op::Rol: return "{a} << ({b} & {mask}) | {a} >> (-{b} & {mask})";
    case Op::Ror: return "{a} >> ({b} & {mask}) | {a} << (-{b} & {mask})";
    case Op::PopCount: return "__builtin_popcountll({a})";
    case Op::LeadingZeros: return is_wide ? "{a} ? __builtin_clzll({a}) : 64" : "{a} ? __builtin_clz({a}) : 32";
    case Op::TrailingZeros: return is_wide ? "{a} ? __builtin_ctzll({a}) : 64" : "{a} ? __builtin_ctz({a}) : 32";
    case Op::ByteSwap: return "__builtin_bswap{bits}({a})";
    case Op::Eq: case Op::FEq: return "{a} == {b}";
    case Op::LtS: return "({s}){a} < ({s}){b}";
    case Op::LtU: case Op::FLt: return "{a} < {b}";
    case Op::FLe: return "{a} <= {b}";
    case Op::FEqOrUnordered: return "!__builtin_islessgreater({a}, {b})";
    case Op::AddOverflowsS: case Op::AddCheckedS: return "__builtin_add_overflow(({s}){a}, ({s}){b}, &wrapped_{s})";
    case Op::AddOverflowsU: case Op::AddCheckedU: return "__builtin_add_overflow(({u}){a}, ({u}){b}, &wrapped_{u})";
    case Op::SubOverflowsS: case Op::SubCheckedS: return "__builtin_sub_overflow(({s}){a}, ({s}){b}, &wrapped_{s})";
    case Op::MulOverflowsS: case Op::MulCheckedS: return "__builtin_mul_overflow(({s}){a}, ({s}){b}, &wrapped_{s})";
    case Op::MulOverflowsU: return "__builtin_mul_overflow(({u}){a}, ({u}){b}, &wrapped_{u})";
    case Op::Select: return "{a} ? {b} : {c}";
    case Op::Bitcast: return is_real(from) ? "kt_bits_of_{u}({a})" : "kt_{to}_of_bits({a})";
    case Op::SignedToReal: return "kt_pin_{to}(({to})(i64)kt_pin_u64(({s}){a}))";
    case Op::UnsignedToReal:
      return is_wide ? "kt_pin_{to}(kt_{to}_of_u64(kt_pin_u64({a})))" : "kt_pin_{to}(({to})(i64)kt_pin_u64({a}))";
    case Op::RealToSigned: return "(i64){a}";
    case Op::RealToUnsigned: return bits_of(to) == 64 ? "(u64){a}" : "(i64){a}";
    case Op::RealToReal: return to == Type::F64 ? "(f64){a}" : "kt_pin_f32((f32)kt_pin_f64({a}))";
    case Op::FAdd: return "kt_pin_{u}(kt_pin_{u}({a}) + kt_pin_{u}({b}))";
    case Op::FSub: return "kt_pin_{u}(kt_pin_{u}({a}) - kt_pin_{u}({b}))";
    case Op::FMul: return "kt_pin_{u}(kt_pin_{u}({a}) * kt_pin_{u}({b}))";
    case Op::FDiv: return "kt_pin_{u}(kt_pin_{u}({a}) / kt_pin_{u}({b}))";
    case Op::FSqrt: return "kt_pin_{u}(__builtin_sqrt{f}(kt_pin_{u}({a})))";
    case Op::FAbs: return "__builtin_fabs{f}({a})";
    case Op::Prefetch: return "__builtin_prefetch((const char*){a})";
    default: throw std::logic_error(fmt::format("the C emitter has no expression for {}", info(op).name));
  }
  // clang-format on
}

std::string asm_template(std::string_view text) {
  constexpr std::string_view kDialectMarks = "{}";
  std::string result;
  for (std::size_t mark = 0; (mark = text.find_first_of(kDialectMarks)) != std::string_view::npos;) {
    put(result, "{} KT_ASM_ESCAPE \"{}\" ", string_literal(text.substr(0, mark)), text[mark]);
    text.remove_prefix(mark + 1);
  }
  return result + string_literal(text);
}

std::string_view register_class(Type type) { return is_real(type) ? "KT_REAL_REGISTER" : "\"r\""; }

}  // namespace

std::string Instructions::operand(Value value) {
  const Inst& inst = function_[value];
  if (inst.op == Op::Const) return literal(inst.type, inst.imm);
  if (inst.op == Op::Address) return unit_.load_address(inst.aux, inst.imm);
  variables_.push_back(value);
  return fmt::format("v{}", value);
}

std::vector<std::string> Instructions::operands(const Inst& inst) {
  std::vector<std::string> texts;
  for (const Value arg : inst.args) texts.push_back(operand(arg));
  return texts;
}

std::string Instructions::memory(const Inst& inst, Type type) {
  // C memory need not be an object that its base points into, so its addresses are added up as integers.
  const std::string_view access = inst.aux == kUnknownRegion ? "KT_MEMORY"
                                  : inst.aux == kStateRegion ? "KT_VOLATILE"
                                                             : "KT_FIELD";
  const std::string base = operand(inst.args[0]);
  if (inst.scale == 0) return fmt::format("{}({}, {}, {})", access, c_type(type), base, inst.imm);
  return fmt::format("{}({}, {}, {} * {}{})", access, c_type(type), base, operand(inst.args[1]), inst.scale,
                     inst.imm == 0 ? "" : fmt::format(" + {}", inst.imm));
}

std::string Instructions::expression(const Inst& inst) {
  if (inst.op == Op::Load) return memory(inst, inst.type);
  if (inst.op == Op::Store) {
    const std::string place = memory(inst, function_[inst.args.back()].type);
    return fmt::format("{} = {}", place, operand(inst.args.back()));
  }
  std::vector<std::string> args = operands(inst);
  const Inst& first = function_[inst.args[0]];
  if (inst.op == Op::HeapExhausted) {
    const std::string_view limit = unit_.module().handles_signals ? "KT_POLLED_HEAP_LIMIT" : "KT_HEAP_LIMIT";
    const bool is_small = first.op == Op::Const && static_cast<std::uint64_t>(first.imm) <= KT_HEAP_SLOP;
    return is_small ? fmt::format("(__builtin_prefetch((const char*)((u64)frontier + {})), (u64)frontier > {})",
                                  ssa::kPrefetchBytes, limit)
                    : fmt::format("kt_heap_exhausted(frontier, {}, {})", limit, args[0]);
  }
  args.resize(3);
  const Type from = first.type;
  return fmt::format(fmt::runtime(pattern(inst.op, from, inst.type)), fmt::arg("a", args[0]), fmt::arg("b", args[1]),
                     fmt::arg("c", args[2]), fmt::arg("u", c_type(from)), fmt::arg("s", c_type(from, true)),
                     fmt::arg("bits", bits_of(from)), fmt::arg("mask", bits_of(from) - 1),
                     fmt::arg("to", c_type(inst.type)), fmt::arg("f", from == Type::F32 ? "f" : ""));
}

void Instructions::write_allocation(std::string& text, Value value) {
  const Inst& inst = function_[value];
  const bool is_sequence = inst.op == Op::AllocateSequence;
  const int prefix = is_sequence ? KT_SEQUENCE_PREFIX : KT_NORMAL_PREFIX;
  const auto initialize = [&](Type type, std::int64_t offset, std::string_view contents) {
    put(text, "  KT_FIELD({}, frontier, {}) = {};\n", c_type(type), prefix + offset, contents);
  };
  if (is_sequence) {
    initialize(Type::I64, KT_COUNTER_OFFSET, "0");
    initialize(Type::I64, KT_LENGTH_OFFSET, operand(inst.args[1]));
  }
  initialize(Type::I64, KT_HEADER_OFFSET, fmt::to_string(2 * std::uint64_t{inst.aux} + 1));
  for (std::size_t i = 0; !is_sequence && i < inst.args.size(); i += 2) {
    initialize(function_[inst.args[i + 1]].type, function_[inst.args[i]].imm, operand(inst.args[i + 1]));
  }
  put(text, "  {} = (u64)(frontier + {});\n", operand(value), prefix);
  put(text, "  frontier += {};\n", is_sequence ? operand(inst.args[0]) : fmt::to_string(inst.imm));
}

void Instructions::write_inline_asm(std::string& text, Value value) {
  const Inst& inst = function_[value];
  const InlineAsm& assembly = unit_.module().inline_asms[inst.aux];
  put(text, "  __asm__ volatile({} :", asm_template(assembly.text));
  if (inst.type != Type::None) put(text, " \"=&\" {}({})", register_class(inst.type), operand(value));
  text += " :";
  for (std::size_t i = 0; i < inst.args.size(); ++i) {
    const Inst& source = function_[inst.args[i]];
    const Type type = source.type;
    const std::string arg = operand(inst.args[i]);
    text += i == 0 ? " " : ", ";
    switch (assembly.arguments[i]) {
      case InlineAsm::Constraint::Register:
        put(text, "{}(({}){})", register_class(type), c_type(type), arg);
        break;
      case InlineAsm::Constraint::Memory:
        put(text, "\"m\"(*(char*){})", arg);
        break;
      case InlineAsm::Constraint::Immediate:
        put(text, "\"i\"(({}){})", c_type(type, true),
            source.op == Op::Address ? unit_.address(source.aux, source.imm) : arg);
        break;
    }
  }
  text += R"( : "cc", "memory")";
  for (const std::string& clobber : assembly.clobbers) put(text, ", {}", string_literal(clobber));
  text += ");\n";
}

void Instructions::write(std::string& text, Value value) {
  const Inst& inst = function_[value];
  if (inst.op == Op::Touch) return;  // its work was to keep the value in the frames of earlier calls
  if (inst.op == Op::Allocate || inst.op == Op::AllocateSequence) return write_allocation(text, value);
  if (inst.op == Op::InlineAsm) return write_inline_asm(text, value);
  const std::string computed = expression(inst);
  if (inst.type == Type::None) return put(text, "  {};\n", computed);
  put(text, "  {} = {};\n", operand(value), computed);
}

std::string Instructions::write_checked(std::string& text, Value value) {
  const Inst& inst = function_[value];
  put(text, "  overflowed = {};\n", expression(inst));
  put(text, "  {} = wrapped_{};\n", operand(value), c_type(inst.type, inst.op != Op::AddCheckedU));
  return "overflowed";
}

std::string Instructions::declarations(const std::vector<Value>& parameters) {
  constexpr std::size_t kVariablesPerLine = 14;
  std::sort(variables_.begin(), variables_.end());
  variables_.erase(std::unique(variables_.begin(), variables_.end()), variables_.end());
  std::array<std::vector<Value>, static_cast<unsigned>(Type::None)> by_type;
  std::vector<std::string_view> wrapped;
  for (const Value value : variables_) {
    const Inst& inst = function_[value];
    if (std::find(parameters.begin(), parameters.end(), value) != parameters.end()) continue;
    by_type[static_cast<unsigned>(inst.type)].push_back(value);
    if (has(inst.op, kChecked) || (inst.op >= Op::AddOverflowsS && inst.op <= Op::MulOverflowsU)) {
      const bool is_signed = inst.op != Op::AddCheckedU && inst.op != Op::AddOverflowsU && inst.op != Op::MulOverflowsU;
      const std::string_view type = c_type(function_[inst.args[0]].type, is_signed);
      if (std::find(wrapped.begin(), wrapped.end(), type) == wrapped.end()) wrapped.push_back(type);
    }
  }
  std::string text = wrapped.empty() ? "" : "  int overflowed;\n";
  for (const std::string_view type : wrapped) put(text, "  {0} wrapped_{0};\n", type);
  for (const std::vector<Value>& values : by_type) {
    for (std::span rest = values; !rest.empty();) {
      const std::span line = rest.first(std::min(rest.size(), kVariablesPerLine));
      put(text, "  {} v{};\n", c_type(function_[line[0]].type), fmt::join(line, ", v"));
      rest = rest.subspan(line.size());
    }
  }
  return text;
}

}  // namespace kiloton::codegen_c
