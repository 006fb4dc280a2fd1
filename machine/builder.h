#pragma once

// Builds a Program from C++. docs/machine-ir.md says what each construct means, and examples/ has a whole compiler.
//
// Ids must come from the same builder. Names are only for people: one that is taken gets a suffix. A call that cannot
// be carried out throws Error, and the rest is left for check().

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/program.h"

namespace kiloton::machine {

class Builder {
 public:
  using Operands = std::vector<OperandId>;

  /// An argument or the result of a C function.
  struct CValue {
    TypeId type = kUnit;
    bool is_signed = false;
  };

  explicit Builder(Source source = {"<builder>"});
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// What has been built so far. The caller may set handles_signals, alignment and source_maps.
  Program& program() const;
  /// Gives up the program. Its main function is the one named "main", unless program().main was set.
  Program finish();

  /// Where in the Source the things built from now on come from, for messages.
  void set_position(Position position) { position_ = position; }
  /// The same for the next argument of the next statement or transfer. It counts only if given for all of them.
  void add_argument_position(Position position);
  [[noreturn]] void fail(const std::string& cause) const;

  // Types. kWord8 to kWord64, kReal32, kReal64 and kCPointer need no building.
  TypeId type(Type type);
  TypeId pointer_to(std::vector<ObjectTypeId> objects);
  TypeId type_of(OperandId operand) const { return program().operands[operand].type; }
  /// Object types are declared before they are defined, so that they can refer to one another.
  ObjectTypeId declare_object(std::string_view name, ObjectType::Kind kind = ObjectType::Kind::Normal);
  /// Works out offsets and padding. By default an object has identity if it has a mutable field.
  void define_object(ObjectTypeId id, std::vector<Field> fields, std::optional<bool> has_identity = {});

  // Operands.
  OperandId operand(const Operand& operand);
  OperandId constant(TypeId type, std::uint64_t bits);
  OperandId real(double value);
  /// A variable of the current function. It may be assigned any number of times.
  OperandId variable(std::string_view name, TypeId type);
  OperandId new_variable(TypeId type);
  OperandId cast(OperandId value, TypeId type);
  OperandId field(OperandId object, std::uint32_t number);
  OperandId element(OperandId sequence, OperandId index, std::uint32_t field_number = 0);
  OperandId length(OperandId sequence) { return at(kWord64, sequence, kLengthOffset); }
  OperandId at(TypeId type, OperandId base, std::int32_t offset);
  OperandId at(TypeId type, OperandId base, OperandId index, std::uint32_t scale, std::int32_t offset = 0);
  OperandId symbol(std::string_view name, Symbol::Scope scope = Symbol::Scope::External);
  /// The first argument of the runtime's functions.
  OperandId gc_state() { return operand({Operand::Kind::GcState, kCPointer}); }
  OperandId state(StateField field);

  // Static data.
  /// The address of an object that define_static fills in.
  OperandId declare_static(std::string_view name, ObjectTypeId type);
  /// Puts it in the heap that its type needs, unless one is given. A normal object has length 1.
  void define_static(OperandId object, std::uint64_t length, const std::vector<Init>& inits,
                     std::optional<Heap> heap = {});
  /// Pairs values with the fields of an object, or of one element after another. kNone skips a field.
  std::vector<Init> inits(ObjectTypeId type, const Operands& values, std::span<const Position> positions = {}) const;
  OperandId string(std::string_view bytes, std::string_view name = "string");
  /// A constant for the runtime's IntInf functions, from decimal digits after an optional minus sign.
  OperandId int_inf(std::string_view decimal);
  OperandId global(std::string_view name, TypeId type, OperandId initial);

  /// `flags` are those of CFunction. With an empty name, the first argument is the address of the function to call.
  CFunctionId import(std::string_view name, const std::vector<CValue>& args, CValue result, unsigned flags = 0) {
    return import(name, args, result, Symbol::Scope::External, {.flags = flags});
  }
  /// Takes the flags and argument positions from `traits`.
  CFunctionId import(std::string_view name, const std::vector<CValue>& args, CValue result, Symbol::Scope scope,
                     CFunction traits);

  // Functions and blocks.
  /// Returns the entry block, which stands for the function in calls.
  BlockId function(std::string_view name, const Operands& params, const Exits& exits);
  /// A block of the function that was last started.
  BlockId block(std::string_view name, BlockKind kind = BlockKind::Jump, const Operands& params = {});
  /// Code goes into this block until a transfer ends it. If the block before has not ended, it goes on to this one.
  void start(BlockId block);
  /// Whether there is a block that has not ended.
  bool is_open() const { return is_open_; }

  // Statements. A destination of kNone means that there is no result.
  void move(OperandId destination, OperandId source);
  void apply(OperandId destination, PrimitiveId primitive, const Operands& args);
  /// Applies a primitive such as "Word64_add", and returns a new variable with the result, if there is one.
  OperandId apply(std::string_view primitive, const Operands& args);
  /// A sequence needs a length. If it has no inits, its length may vary, and its pointers start as 1.
  void allocate(OperandId destination, ObjectTypeId type, const std::vector<Init>& inits, OperandId length = kNone);
  void inline_asm(OperandId destination, InlineAsm code, const Operands& args);

  // Calls. Those that take result variables go on in a new block.
  void call(const Operands& results, BlockId function, const Operands& args, BlockId handler = kNone);
  void call_c(OperandId result, CFunctionId function, const Operands& args);

  // Transfers.
  void jump(BlockId target) { end({.kind = Transfer::Kind::Goto, .next = target}); }
  /// On a Word32. `likely` may name either target.
  void branch(OperandId condition, BlockId if_nonzero, BlockId if_zero, BlockId likely = kNone);
  /// With no default, the cases must cover every value that can occur.
  void switch_on(OperandId test, std::vector<Case> cases, BlockId otherwise = kNone, BlockId likely = kNone);
  /// Applies an operation such as "WordS32_addCheck". The destination gets the wrapped result either way.
  void arith(OperandId destination, std::string_view operation, const Operands& args, BlockId overflow,
             BlockId success);
  void tail_call(BlockId function, const Operands& args) {
    end({.kind = Transfer::Kind::Call, .callee = function}, args);
  }
  void return_values(const Operands& results) { end({.kind = Transfer::Kind::Return}, results); }
  /// To the caller. Within a function, a jump does the job.
  void raise(const Operands& values) { end({.kind = Transfer::Kind::Raise}, values); }
  void trap() { end({.kind = Transfer::Kind::Trap}); }
  void unreachable() { end({.kind = Transfer::Kind::Unreachable}); }
  /// Ends the block with any transfer.
  void end(Transfer transfer, const Operands& args = {});

  Range<OperandId> list(const Operands& operands);

 private:
  struct Private;

  BlockId rest_of_block(std::string_view name, BlockKind kind, const Operands& params);
  std::string unique_name(std::string_view scope, std::string_view name);
  const Field& field_of(OperandId object, ObjectType::Kind kind, std::uint32_t number) const;
  PrimitiveId primitive_named(std::string_view name) const;
  void add(Statement statement, const Operands& args);
  Range<OperandId> argument_list(const Operands& args);

  std::unique_ptr<Private> private_;
  Position position_;
  BlockId current_ = kNone;
  bool is_open_ = false;
};

}  // namespace kiloton::machine
