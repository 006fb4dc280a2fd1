#pragma once

// A whole program in Machine IR, as plain data: ids index the tables of a Program.
//
// Calls, returns and raises list the values they pass, and blocks list the variables that receive them. So slots are
// only variables, and what MLton says of live variables and frames is bookkeeping: it is checked if it is there, and
// nothing else reads it. So are chunks, since the emitters choose their own units.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "machine/error.h"
#include "machine/primitives.h"
#include "machine/types.h"

namespace kiloton::machine {

using OperandId = std::uint32_t;
using BlockId = std::uint32_t;
using FunctionId = std::uint32_t;
using GlobalId = std::uint32_t;
using StaticId = std::uint32_t;
using SymbolId = std::uint32_t;
using CFunctionId = std::uint32_t;

/// A run of items in one of a Program's pools.
template <typename Item>
struct Range {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

enum class StateField : std::uint8_t {
  Frontier,
  Limit,
  LimitPlusSlop,
  StackTop,
  StackLimit,
  StackBottom,
  ExnStack,
  CardMap,
  AtomicState,
  SignalIsPending,
  SourceSeq,
};

/// Equal operands have one id. They nest at most kMaxNesting deep, so code may recurse over them.
struct Operand {
  enum class Kind : std::uint8_t {
    Temporary,  // value indexes Program::temporary_names; a name is a different variable in each Class
    Slot,       // value is the offset in the frame
    Global,     // value is a GlobalId
    Constant,   // value is the bits, zero-extended
    Static,     // the address of an object; value is a StaticId
    Symbol,     // the address of a C symbol; value is a SymbolId
    Label,      // value is a BlockId
    GcState,    // the address of the runtime's state
    State,      // value is a StateField
    Cast,       // of base
    Offset,     // memory at base + value
    Element,    // memory at base + index * scale + value
  };

  Kind kind = Kind::Constant;
  TypeId type = kUnit;
  std::int64_t value = 0;
  OperandId base = kNone;
  OperandId index = kNone;
  std::uint32_t scale = 0;

  bool is_variable() const { return kind == Kind::Temporary || kind == Kind::Slot; }
  bool is_memory() const { return kind == Kind::Offset || kind == Kind::Element; }
  bool is(StateField field) const { return kind == Kind::State && value == static_cast<std::int64_t>(field); }

  friend bool operator==(const Operand&, const Operand&) = default;
};

/// The first value of the bytes at `offset` from an object's first field.
struct Init {
  std::uint32_t offset = 0;
  TypeId type = kUnit;
  OperandId value = kNone;
  Position position = {};  // of the value, if known
};

struct Statement {
  enum class Kind : std::uint8_t {
    Move,       // of args[0]
    Primitive,  // id is a PrimitiveId
    New,        // id is an ObjectTypeId; a sequence takes its length in args[0]
    Asm,        // id indexes Program::inline_asms
  };

  Kind kind = Kind::Move;
  OperandId destination = kNone;
  std::uint32_t id = 0;
  Range<OperandId> args = {};
  Range<Init> inits = {};
  Position position = {};
};

struct Case {
  OperandId value = kNone;
  BlockId target = kNone;
};

struct Transfer {
  enum class Kind : std::uint8_t { Goto, Switch, Call, CCall, Return, Raise, Trap, Unreachable };

  Kind kind = Kind::Unreachable;
  Range<OperandId> args = {};    // a switch tests args[0]
  std::uint32_t callee = kNone;  // a function's entry block, or a CFunctionId
  BlockId next = kNone;          // the target, the default, or where a call returns; a Call with none is a tail call
  BlockId handler = kNone;
  Range<Case> cases = {};
  BlockId likely = kNone;  // the expected target of a switch
  Position position = {};

  // Bookkeeping.
  std::uint32_t frame_size = kNone;
  Range<OperandId> saved = {};                    // what a call keeps in its frame
  std::optional<Range<BlockId>> arrives_at = {};  // where a return or a raise may lead
};

enum class BlockKind : std::uint8_t { Jump, Func, Cont, Handler, CReturn };

struct Frame {
  BlockKind kind = BlockKind::Cont;
  std::uint32_t size = 0;
  std::vector<std::uint32_t> pointer_offsets = {};
  std::uint32_t source_seq = kNone;
  Position position = {};

  friend bool operator==(const Frame& a, const Frame& b) {
    return a.kind == b.kind && a.size == b.size && a.source_seq == b.source_seq &&
           a.pointer_offsets == b.pointer_offsets;
  }
};

/// How control may leave a function.
struct Exits {
  bool raises = true;
  bool returns = true;
  std::vector<TypeId> results = {};

  friend bool operator==(const Exits&, const Exits&) = default;
};

struct Block {
  std::string name = {};
  BlockKind kind = BlockKind::Jump;
  FunctionId function = kNone;
  std::uint32_t exits = 0;           // indexes Program::exits
  Range<OperandId> params = {};      // the variables that take the arguments, the results or the raised values
  std::uint32_t source_seq = kNone;  // of a call that returns here
  Range<Statement> statements = {};
  Transfer transfer = {};
  Position position = {};
  BlockId part_of = kNone;  // the block that the author wrote, if the builder cut this from it after a call

  // Bookkeeping.
  std::optional<Range<OperandId>> live = {};  // on entry, without the params
  std::uint32_t frame = kNone;
  CFunctionId returns_from = kNone;
};

struct Function {
  std::vector<BlockId> blocks;  // the entry comes first, and gives the function its name

  BlockId entry() const { return blocks.front(); }
};

/// A unit in which MLton would have compiled some blocks.
struct Chunk {
  std::string name;
  std::vector<BlockId> blocks = {};
};

struct Symbol {
  enum class Scope : std::uint8_t { Private, Public, External };

  std::string name;
  Scope scope = Scope::External;
};

struct CType {
  Class storage = Class::Word64;
  bool is_signed = false;

  friend bool operator==(const CType&, const CType&) = default;
};

struct CFunction {
  enum Flag : std::uint16_t {
    kPure = 1U << 0U,
    kMayCollect = 1U << 1U,
    kSwitchesFrom = 1U << 2U,
    kSwitchesTo = 1U << 3U,
    kModifiesFrontier = 1U << 4U,
    kReadsStackTop = 1U << 5U,
    kWritesStackTop = 1U << 6U,
    /// All that a function which collects, or calls back, needs.
    kReentrant = kMayCollect | kModifiesFrontier | kReadsStackTop | kWritesStackTop,
  };

  SymbolId symbol = kNone;  // kNone if the first argument is the function's address
  std::vector<TypeId> args = {};
  TypeId result = kUnit;
  std::vector<CType> c_args = {};  // without that address
  std::optional<CType> c_result = {};
  unsigned flags = 0;
  std::uint32_t bytes_needed = kNone;  // this and the next are argument positions
  std::uint32_t ensures_bytes_free = kNone;

  bool has(unsigned all) const { return (flags & all) == all; }

  friend bool operator==(const CFunction&, const CFunction&) = default;
};

/// In `text`, %0 is the result if there is one, the arguments follow, and %% is %.
struct InlineAsm {
  enum class Constraint : std::uint8_t { Register, Memory, Immediate };  // a Memory argument is a CPointer

  std::string text;
  std::vector<Constraint> constraints = {};
  std::vector<std::string> clobbers = {};
};

enum class Heap : std::uint8_t { Immutable, Mutable, Root, Dynamic };

struct StaticObject {
  std::string name;
  Heap heap = Heap::Immutable;
  ObjectTypeId type = kString;
  std::uint64_t length = 1;
  Range<Init> inits = {};
  std::string bytes = {};  // in place of inits, for a sequence of bytes
  Position position = {};
};

struct Global {
  std::string name;
  TypeId type = kUnit;
  OperandId initial = kNone;  // kNone only for a real whose value a dump does not print
  std::uint32_t index = 0;    // MLton's number for it within its Class
  Position position = {};
};

struct SourceMaps {
  struct Entry {
    std::uint32_t name = 0;
    std::uint32_t successor_seq = 0;
  };

  std::vector<std::string> names;
  std::vector<Entry> sources;
  std::vector<std::vector<std::uint32_t>> seqs;
  Position position;
};

struct Program {
  Source source;
  BlockId main = kNone;
  bool handles_signals = false;
  std::uint32_t alignment = 8;
  std::uint32_t max_frame_size = kNone;  // bookkeeping
  std::optional<SourceMaps> source_maps;

  std::vector<Type> types;
  std::vector<ObjectType> object_types;
  std::vector<Operand> operands;
  std::vector<std::string> temporary_names;
  std::vector<Symbol> symbols;
  std::vector<CFunction> c_functions;
  std::vector<InlineAsm> inline_asms;
  std::vector<StaticObject> statics;
  std::vector<Global> globals;
  std::vector<Exits> exits;
  std::vector<Frame> frames;
  std::vector<Block> blocks;
  std::vector<Function> functions;
  std::vector<Chunk> chunks;  // bookkeeping

  std::vector<std::uint32_t> id_pool;
  std::vector<Position> id_positions;  // of the arguments in id_pool, as far as they are known
  std::vector<Init> init_pool;
  std::vector<Case> case_pool;
  std::vector<Statement> statement_pool;

  std::span<const std::uint32_t> operator[](Range<std::uint32_t> r) const {
    return {id_pool.data() + r.first, r.count};
  }
  std::span<const Init> operator[](Range<Init> r) const { return {init_pool.data() + r.first, r.count}; }
  std::span<const Case> operator[](Range<Case> r) const { return {case_pool.data() + r.first, r.count}; }
  std::span<const Statement> operator[](Range<Statement> r) const { return {statement_pool.data() + r.first, r.count}; }

  const Type& type_of(OperandId operand) const { return types[operands[operand].type]; }
  BlockId written_block(BlockId id) const { return blocks[id].part_of == kNone ? id : blocks[id].part_of; }
  bool is_objptr(TypeId type) const { return types[type].kind == Type::Kind::Objptr; }
  bool is_subtype(TypeId below, TypeId above) const;
  /// The one object type that values of `type` point to, or kNone.
  ObjectTypeId pointee(TypeId type) const;
  const Operand& without_casts(OperandId operand) const;
  /// Whether two operands name one variable, though perhaps at different types.
  bool same_variable(const Operand& a, const Operand& b) const;
  /// Whether a call of the C function `name` appears.
  bool imports(std::string_view name) const;
};

/// Calls `visit` on the target of each edge that leaves a block within its function.
template <typename Visit>
void for_each_successor(const Program& program, const Transfer& transfer, const Visit& visit) {
  for (const Case& each : program[transfer.cases]) visit(each.target);
  if (transfer.next != kNone) visit(transfer.next);
  if (transfer.handler != kNone) visit(transfer.handler);
}

/// Calls `visit` on an operand and on all its parts.
template <typename Visit>
void for_each_part(const Program& program, OperandId id, const Visit& visit) {
  const Operand& operand = program.operands[id];
  if (operand.base != kNone) for_each_part(program, operand.base, visit);
  if (operand.index != kNone) for_each_part(program, operand.index, visit);
  visit(id);
}

/// Calls `visit` on each whole operand whose value a statement needs.
template <typename Visit>
void for_each_input(const Program& program, const Statement& statement, const Visit& visit) {
  for (const OperandId arg : program[statement.args]) visit(arg);
  for (const Init& init : program[statement.inits]) visit(init.value);
  if (statement.destination == kNone) return;
  const Operand& place = program.without_casts(statement.destination);
  if (place.base != kNone) visit(place.base);
  if (place.index != kNone) visit(place.index);
}

/// The first heap that can hold objects of this type.
Heap heap_for(const Program& program, const ObjectType& type);

/// Whether some statement stores to each global.
std::vector<bool> assigned_globals(const Program& program);

/// The real globals whose values a dump does not print. Each needs set_real_global before the program is checked.
std::vector<GlobalId> unknown_real_globals(const Program& program);
void set_real_global(Program& program, GlobalId global, std::uint64_t bits);

/// Whether every block after the entry has one, as in a dump.
bool has_live_lists(const Program& program, const Function& function);

}  // namespace kiloton::machine
