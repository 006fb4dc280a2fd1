#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "machine/dump/scanner.h"
#include "machine/read.h"
#include "machine/tables.h"

namespace kiloton::machine {

/// Reads the phrases that recur throughout a dump: labels, types, operands and descriptions of C functions.
class TermReader {
 public:
  TermReader(Scanner& scanner, Tables& tables, const StateLayout& state)
      : in_(scanner), tables_(tables), program_(tables.program), state_(state) {}

  /// A mention of a static object, which may come before the object does.
  struct HeapReference {
    Heap heap;
    std::uint32_t index;
    std::int64_t offset;
    OperandId operand;
    Position position;
  };

  static bool is_label(std::string_view word);
  /// A block is made when it is first named. Until it is defined, it has no live list and the position of that mention.
  BlockId block(std::string_view name);
  BlockId label();
  ObjectTypeId object_type();
  /// Fails if an object type has been named but not defined.
  void require_object_types() const;
  TypeId type();
  OperandId operand() { return operand(in_.word(), 0); }
  /// The operand that starts with `word`, which has just been read.
  OperandId operand(std::string_view word, std::uint32_t depth);
  Range<OperandId> operands();
  /// A temporary or a slot.
  OperandId variable();
  CFunctionId c_function();

  const std::vector<HeapReference>& heap_references() const { return heap_references_; }

 private:
  template <typename Read>
  std::uint32_t by_sight(TextMap& known, std::size_t length, const Read& read);
  TypeId objptr_type();
  TypeId simple_type();
  TypeId annotation(Class storage);
  Class storage_class(std::string_view word);
  OperandId constant(std::string_view word);
  OperandId location(std::string_view word);
  OperandId memory(std::string_view word, std::uint32_t depth);
  OperandId heap_reference(std::string_view word);
  OperandId c_symbol();
  Symbol::Scope scope();
  CType c_type();
  void runtime_kind(CFunction& function);
  CFunction describe_c_function();

  Scanner& in_;
  Tables& tables_;
  Program& program_;
  const StateLayout& state_;
  TextMap blocks_;
  TextMap known_objptrs_;
  TextMap known_c_functions_;
  std::array<std::vector<std::uint32_t>, kClassCount> temporary_names_;
  std::array<std::vector<GlobalId>, kClassCount> globals_;
  std::vector<HeapReference> heap_references_;
  std::uint32_t object_types_named_ = 0;
  Position highest_object_type_;
};

}  // namespace kiloton::machine
