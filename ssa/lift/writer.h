#pragma once

#include <cstdint>
#include <utility>

#include "ssa/builder.h"
#include "ssa/lift/context.h"

namespace kiloton::ssa::lifting {

struct Writer : Builder {
  using Builder::Builder;

  Type type_of(Value value) const { return function[value].type; }
  /// Extends, truncates or leaves a word, so that it has the width of `type`.
  Value resize(Value value, Type type, bool is_signed = false) {
    if (bits_of(type) == bits_of(type_of(value))) return value;
    return emit(bits_of(type) < bits_of(type_of(value)) ? Op::Truncate
                : is_signed                             ? Op::ExtendS
                                                        : Op::ExtendU,
                type, {value});
  }

  /// Ends the block with a C call and goes on in its landing. Returns the result, or kNone if `result` is None.
  Value call_c(std::uint32_t callee, Values args, Type result, std::uint32_t source_seq = 0) {
    Builder::call_c(callee, std::move(args), source_seq);
    return result == Type::None ? kNone : function.add_param(block, result);
  }
};

/// Returns the primitive's result, or kNone if it has none. It may move the writer to a new block.
Value lift_primitive(const Context& context, Writer& out, machine::PrimitiveId id, Values args);

}  // namespace kiloton::ssa::lifting
