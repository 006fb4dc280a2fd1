#include <optional>
#include <stdexcept>

#include "ssa/lift/writer.h"

namespace kiloton::ssa::lifting {
namespace {

using machine::Operation;

struct Direct {
  Operation operation;
  Op op;
  std::optional<Op> signed_op = {};
};

/// The primitives that are one instruction with the same arguments.
constexpr Direct kDirect[] = {
    {Operation::Add, Op::Add},
    {Operation::Sub, Op::Sub},
    {Operation::Neg, Op::Neg},
    {Operation::Mul, Op::Mul},
    {Operation::Quot, Op::DivU, Op::DivS},
    {Operation::Rem, Op::RemU, Op::RemS},
    {Operation::AddOverflows, Op::AddOverflowsU, Op::AddOverflowsS},
    {Operation::SubOverflows, Op::LtU, Op::SubOverflowsS},
    {Operation::MulOverflows, Op::MulOverflowsU, Op::MulOverflowsS},
    {Operation::And, Op::And},
    {Operation::Or, Op::Or},
    {Operation::Xor, Op::Xor},
    {Operation::Not, Op::Not},
    {Operation::ShiftLeft, Op::Shl},
    {Operation::ShiftRight, Op::ShrU, Op::ShrS},
    {Operation::RotateLeft, Op::Rol},
    {Operation::RotateRight, Op::Ror},
    {Operation::Equal, Op::Eq},
    {Operation::Less, Op::LtU, Op::LtS},
    {Operation::WordToReal, Op::UnsignedToReal, Op::SignedToReal},
    {Operation::WordAsReal, Op::Bitcast},
    {Operation::RealToWord, Op::RealToUnsigned, Op::RealToSigned},
    {Operation::RealAsWord, Op::Bitcast},
    {Operation::RealAdd, Op::FAdd},
    {Operation::RealSub, Op::FSub},
    {Operation::RealMul, Op::FMul},
    {Operation::RealDiv, Op::FDiv},
    {Operation::RealNeg, Op::FNeg},
    {Operation::RealAbs, Op::FAbs},
    {Operation::Sqrt, Op::FSqrt},
    {Operation::RealLess, Op::FLt},
    {Operation::RealLessEqual, Op::FLe},
    {Operation::RealEqual, Op::FEq},
    {Operation::RealMaybeEqual, Op::FEqOrUnordered},
    {Operation::PointerAdd, Op::Add},
    {Operation::PointerSub, Op::Sub},
    {Operation::PointerDiff, Op::Sub},
    {Operation::PointerEqual, Op::Eq},
    {Operation::PointerLess, Op::LtU},
    {Operation::Prefetch, Op::Prefetch},
    {Operation::Touch, Op::Touch},
};

Op direct_op(Operation operation, bool is_signed) {
  for (const Direct& row : kDirect) {
    if (row.operation == operation) return is_signed ? row.signed_op.value_or(row.op) : row.op;
  }
  throw std::logic_error("a primitive has no way to be lifted");
}

/// The instructions that count bits take 32 or 64 of them, so a narrower word is widened.
Value count_bits(Writer& out, Op op, Type type, Value word) {
  if (bits_of(type) >= 32) return out.emit(op, type, {word});
  const auto constant = [&](std::uint64_t bits) { return out.function.constant(Type::I32, bits); };
  Value wide = out.resize(word, Type::I32);
  if (op == Op::TrailingZeros) wide = out.emit(Op::Or, Type::I32, {wide, constant(1U << bits_of(type))});
  wide = out.emit(op, Type::I32, {wide});
  if (op == Op::LeadingZeros) wide = out.emit(Op::Sub, Type::I32, {wide, constant(32 - bits_of(type))});
  if (op == Op::ByteSwap) wide = out.emit(Op::ShrU, Type::I32, {wide, constant(32 - bits_of(type))});
  return out.resize(wide, type);
}

void assume_false(Writer& out, Value condition) {
  const BlockId never = out.function.add_block();
  out.function.terminate(never, {.op = Op::Unreachable});
  out.leave_if(condition, true, {never, {}, Likelihood::Unlikely});
}

}  // namespace

Value lift_primitive(const Context& context, Writer& out, machine::PrimitiveId id, Values args) {
  const machine::Primitive& primitive = machine::primitives()[id];
  const Type type = lift_type(context.program.types[primitive.result]);
  switch (primitive.operation) {
    case Operation::NegOverflows:
      return out.emit(direct_op(Operation::SubOverflows, primitive.is_signed), type,
                      {out.function.constant(out.type_of(args[0]), 0), args[0]});
    case Operation::Less:  // finishes the folding of a large heap check
      if (!primitive.is_signed && out.function.is_constant(args[0], -1)) return out.function.constant(type, 0);
      break;
    case Operation::Resize:
    case Operation::PointerOfWord:
    case Operation::PointerToWord:
      return out.resize(args[0], type, primitive.is_signed);
    case Operation::RealToReal:
      return out.type_of(args[0]) == type ? args[0] : out.emit(Op::RealToReal, type, args);
    case Operation::PopCount:
      return count_bits(out, Op::PopCount, type, args[0]);
    case Operation::LeadingZeros:
      return count_bits(out, Op::LeadingZeros, type, args[0]);
    case Operation::TrailingZeros:
      return count_bits(out, Op::TrailingZeros, type, args[0]);
    case Operation::ByteSwap:
      return count_bits(out, Op::ByteSwap, type, args[0]);
    case Operation::AssumeRange: {
      const Op less = direct_op(Operation::Less, primitive.is_signed);
      assume_false(out, out.emit(less, Type::I32, {args[0], args[1]}));
      assume_false(out, out.emit(less, Type::I32, {args[2], args[0]}));
      return kNone;
    }
    case Operation::Tag:  // the caller has loaded the header
      return out.emit(Op::ShrU, type, {args[0], out.function.constant(Type::I32, 1)});
    case Operation::MulSub:
      args[2] = out.emit(Op::FNeg, type, {args[2]});
      break;
    case Operation::CopyElements:
      args.insert(args.begin(), out.function.address(context.state));
      break;
    default:
      break;
  }
  if (context.primitive_calls[id] != kNone) return out.call_c(context.primitive_calls[id], std::move(args), type);
  const Value value = out.emit(direct_op(primitive.operation, primitive.is_signed), type, std::move(args));
  return type == Type::None ? kNone : value;
}

}  // namespace kiloton::ssa::lifting
