#pragma once

// What lifting works out for the whole program. Functions are then lifted in parallel, and only read it.

#include <cstdint>
#include <optional>
#include <vector>

#include "machine/program.h"
#include "ssa/lift/origins.h"
#include "ssa/module.h"

namespace kiloton::ssa::lifting {

constexpr Type lift_class(machine::Class storage) {
  constexpr Type kTypes[] = {Type::I8, Type::I16, Type::I32, Type::I64, Type::Ptr, Type::F32, Type::F64, Type::I64};
  return kTypes[static_cast<unsigned>(storage)];
}

inline Type lift_type(const machine::Type& type) {
  return type.bits == 0 ? Type::None : lift_class(machine::class_of(type));
}

/// A place in static data.
struct Place {
  SymbolId symbol = kNone;
  std::int64_t offset = 0;
};

/// What becomes of the calls of one C function.
struct Import {
  enum class Kind : std::uint8_t { Call, Primitive, Trap, Unreachable };

  Kind kind = Kind::Call;
  std::uint32_t id = kNone;  // in Module::c_functions, or a PrimitiveId
};

struct Context {
  const machine::Program& program;

  // By the ids of Machine IR.
  std::vector<Place> statics = {};
  std::vector<Place> globals = {};  // no symbol if never assigned
  std::vector<SymbolId> symbols = {};
  std::vector<Import> imports = {};
  std::vector<std::uint32_t> primitive_calls = {};  // the C function of a primitive that is one, if the program uses it
  std::vector<std::uint32_t> first_regions = {};    // of each object type

  std::uint32_t first_global_region = kFirstMutableRegion;
  SymbolId state = kNone;
  std::uint32_t sequence_allocate = kNone;
  bool samples_time = false;
  std::optional<Origins> origins = {};
};

/// Fills in the symbols and C functions of both.
void lift_imports(Context& context, Module& module);

/// Fills in the object types, static data, globals and regions of both. It comes after lift_imports.
void lift_statics(Context& context, Module& module);

/// `blocks` has an entry for each block of the program, at first kNone. Only those of this function are touched.
Function lift_function(const Context& context, const Module& module, machine::FunctionId id,
                       std::vector<BlockId>& blocks);

}  // namespace kiloton::ssa::lifting
