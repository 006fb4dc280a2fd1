#pragma once

// A function in SSA form. Values and blocks are indices. Blocks take parameters in place of phis.
//
// Calls end their blocks. Each edge of a call carries no arguments and leads to a landing: a block with no other
// predecessor, whose parameters are the results, or the raised values. A landing may take just the first few of them.
// A call with no handler edge passes exceptions on to the caller.
//
// Ptr is the type of values that the collector must see. An I64 never points into the movable heap, so there is no
// cast between the two, and there are no interior pointers.

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "ssa/ops.h"

namespace kiloton::ssa {

enum class Type : std::uint8_t { I8, I16, I32, I64, Ptr, F32, F64, None };

constexpr bool is_real(Type type) { return type == Type::F32 || type == Type::F64; }

constexpr unsigned bytes_of(Type type) {
  constexpr unsigned kBytes[] = {1, 2, 4, 8, 8, 4, 8, 0};
  return kBytes[static_cast<unsigned>(type)];
}

constexpr unsigned bits_of(Type type) { return 8 * bytes_of(type); }

constexpr std::int64_t sign_extend(std::uint64_t bits, Type type) {
  const unsigned unused = 64 - bits_of(type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

constexpr std::uint64_t zero_extend(std::uint64_t bits, Type type) {
  const unsigned unused = 64 - bits_of(type);
  return bits << unused >> unused;
}

using Value = std::uint32_t;
using BlockId = std::uint32_t;
using FunctionId = std::uint32_t;
using SymbolId = std::uint32_t;
using Values = boost::container::small_vector<Value, 3>;

inline constexpr std::uint32_t kNone = UINT32_MAX;
inline constexpr BlockId kEntry = 0;

/// What a load or store may touch. Each number from kFirstMutableRegion up stands for one mutable field of one object
/// type, or for the elements of one array type, and overlaps no other.
enum Region : std::uint32_t {
  kUnknownRegion,    // C memory, and the header of a sequence. A store may change anything, vector elements included
  kStateRegion,      // kt_state. Every access is performed, in order
  kImmutableRegion,  // immutable fields, lengths, and the headers of normal objects
  kVectorRegion,     // vector elements, which are written only while the vector is still an array
  kFirstMutableRegion,
};

/// A set of regions, in which distant ones may share a bit. See ssa/effects.h.
using RegionSet = std::uint64_t;
inline constexpr RegionSet kEveryRegion = UINT64_MAX;

/// An index into Module::source_lines. A pass may leave it unknown, and the line of nearby code is then used.
using Origin = std::uint32_t;
inline constexpr Origin kUnknownOrigin = 0;

struct Inst {
  Op op = Op::Const;
  Type type = Type::None;
  std::uint8_t scale = 0;  // of a load's or store's index; 0 if there is no index
  std::uint32_t aux = 0;
  std::int64_t imm = 0;
  [[no_unique_address]] Values args = {};
  Origin origin = kUnknownOrigin;  // lies in the padding of `args`
};

enum class Likelihood : std::uint8_t { Unknown, Likely, Unlikely };

inline constexpr float kUnmeasured = -1;

struct Edge {
  BlockId target = kNone;
  Values args = {};
  Likelihood likelihood = Likelihood::Unknown;
  float count = kUnmeasured;  // how often it was taken in training; only the ratios within a block matter
};

struct Block {
  Values params;
  std::vector<Value> insts;
  Value terminator = kNone;
  boost::container::small_vector<Edge, 2> edges;
};

/// The entry block has no predecessor, and its parameters are the function's.
class Function {
 public:
  std::string name;
  Origin origin = kUnknownOrigin;
  std::vector<Inst> values;
  std::vector<Block> blocks;
  bool may_raise = true;
  bool may_return = true;
  RegionSet writes = kEveryRegion;
  float heat = kUnmeasured;  // its calls in training, in units of what counts as hot

  Inst& operator[](Value value) { return values[value]; }
  const Inst& operator[](Value value) const { return values[value]; }
  Inst& terminator(BlockId block) { return values[blocks[block].terminator]; }
  const Inst& terminator(BlockId block) const { return values[blocks[block].terminator]; }

  // These invalidate references into `values` or `blocks`.
  BlockId add_block();
  Value add_param(BlockId block, Type type);
  /// Makes a value that is in no block yet.
  Value make(Inst inst);
  Value append(BlockId block, Inst inst);
  Value terminate(BlockId block, Inst inst, std::initializer_list<Edge> edges = {});
  void jump(BlockId block, BlockId target, Values args = {});
  /// Equal constants and addresses share one value. A Ptr constant is made as an I64.
  Value constant(Type type, std::uint64_t bits);
  Value address(SymbolId symbol, std::int64_t offset = 0);
  /// The same for a constant or an address of another function.
  Value floating(const Inst& inst);

  bool is_constant(Value value) const { return values[value].op == Op::Const; }
  bool is_constant(Value value, std::int64_t bits) const { return is_constant(value) && values[value].imm == bits; }

  /// Rebuilds the table of shared constants after `values` was renumbered.
  void reindex_floating();

 private:
  Value& floating_slot(const Inst& inst);

  std::vector<Value> floating_;  // an open-addressed set
  std::size_t floating_count_ = 0;
};

}  // namespace kiloton::ssa
