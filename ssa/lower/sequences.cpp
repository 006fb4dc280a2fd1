#include <utility>

#include "ssa/builder.h"
#include "ssa/effects.h"
#include "ssa/lower/lower.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

constexpr std::uint64_t kWordBytes = 8;

Value times(Builder& at, Value count, std::uint64_t factor) {
  return factor == 1 ? count : at.with_constant(Op::Mul, count, factor);
}

/// Writes the filler in every word. The loop has no poll, since a collection must not meet the elements unset.
void fill(Builder& at, Value sequence, Value words) {
  Function& function = at.function;
  const BlockId loop = function.add_block();
  const BlockId done = function.add_block();
  const Value remaining = function.add_param(loop, Type::I64);
  function.jump(at.block, loop, {words});
  at.block = loop;
  at.leave_if(at.with_constant(Op::Eq, remaining, 0), true, Edge{done});
  const Value next = at.with_constant(Op::Add, remaining, UINT64_MAX);
  function.append(at.block,
                  {Op::Store, Type::None, kWordBytes, kUnknownRegion, 0, {sequence, next, at.word(KT_FILLER)}});
  function.jump(at.block, loop, {next});
  at.block = done;
}

void inline_sequence(const Module& module, Function& function, BlockId block) {
  const Value call = function.blocks[block].terminator;
  const Value length = function[call].args[kSequenceLengthArgument];
  const Inst header = function[function[call].args[kSequenceHeaderArgument]];
  const BlockId join = function.blocks[block].edges[0].target;
  const std::uint64_t type_index = static_cast<std::uint64_t>(header.imm) / 2;
  if (header.op != Op::Const || type_index >= module.object_types.size() || function.blocks[join].params.empty())
    return;
  const KtObjectType& type = module.object_types[type_index];
  const std::uint64_t element = type.plain_bytes + kWordBytes * type.pointer_count;
  if (element == 0 || (type.pointer_count != 0 && element % kWordBytes != 0)) return;
  const std::uint64_t most = (std::uint64_t{KT_HEAP_SLOP} - KT_SEQUENCE_PREFIX) / element;
  const auto known_length = static_cast<std::uint64_t>(function[length].imm);
  if (function.is_constant(length) && known_length > most) return;

  Builder at(function, block);
  Value bytes = at.word((known_length * element + KT_SEQUENCE_PREFIX + kWordBytes - 1) & ~(kWordBytes - 1));
  if (!function.is_constant(length)) {
    const BlockId slow = function.add_block();
    const BlockId landing = function.add_block();
    function.blocks[slow].terminator = call;
    function.blocks[slow].edges = {Edge{landing}};
    function.jump(landing, join, {function.add_param(landing, Type::Ptr)});
    at.leave_if(at.with_constant(Op::LtU, length, most + 1), false, {slow, {}, Likelihood::Unlikely});
    bytes = at.with_constant(Op::Add, times(at, length, element), KT_SEQUENCE_PREFIX + kWordBytes - 1);
    bytes = at.with_constant(Op::And, bytes, ~(kWordBytes - 1));
  }
  const Value sequence = function.append(
      at.block, {Op::AllocateSequence, Type::Ptr, 0, static_cast<std::uint32_t>(type_index), 0, {bytes, length}});
  if (type.pointer_count != 0) fill(at, sequence, times(at, length, element / kWordBytes));
  function.jump(at.block, join, {sequence});
}

}  // namespace

void inline_sequences(Module& module, unsigned jobs) {
  if (module.profile_kind == KT_PROFILE_ALLOC) return;  // The runtime counts the bytes of sequences.
  parallel_for(module.functions.size(), jobs, [&](std::size_t index) {
    Function& function = module.functions[index];
    for (auto block = static_cast<BlockId>(function.blocks.size()); block-- > 0;) {
      if (allocates_sequence(module, function.terminator(block))) inline_sequence(module, function, block);
    }
  });
}

}  // namespace kiloton::ssa
