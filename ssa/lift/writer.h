#pragma once

#include <cstdint>
#include <utility>

#include "ssa/lift/context.h"

namespace kiloton::ssa::lifting {

/// Appends to a function, at the end of its current block.
struct Writer {
  Function& function;
  BlockId block = kEntry;

  Type type_of(Value value) const { return function[value].type; }
  Value word(std::uint64_t bits) const { return function.constant(Type::I64, bits); }
  Value emit(Op op, Type type, Values args) const {
    return function.append(block, {.op = op, .type = type, .args = std::move(args)});
  }
  /// Extends, truncates or leaves a word, so that it has the width of `type`.
  Value resize(Value value, Type type, bool is_signed = false) const {
    if (bits_of(type) == bits_of(type_of(value))) return value;
    return emit(bits_of(type) < bits_of(type_of(value)) ? Op::Truncate
                : is_signed                             ? Op::ExtendS
                                                        : Op::ExtendU,
                type, {value});
  }

  /// Ends the block with a C call and goes on in its landing. Returns the result, or kNone if `result` is None.
  Value call_c(std::uint32_t callee, Values args, Type result, std::uint32_t source_seq = 0) {
    const BlockId landing = function.add_block();
    function.terminate(block, {.op = Op::CallC, .aux = callee, .imm = source_seq, .args = std::move(args)},
                       {{landing}});
    block = landing;
    return result == Type::None ? kNone : function.add_param(landing, result);
  }
};

/// Returns the primitive's result, or kNone if it has none. It may move the writer to a new block.
Value lift_primitive(const Context& context, Writer& out, machine::PrimitiveId id, Values args);

}  // namespace kiloton::ssa::lifting
