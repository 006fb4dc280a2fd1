#pragma once

// A whole program in SSA form: its functions, and the symbols, data and C functions that they refer to.

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "abi/program.h"
#include "ssa/function.h"

namespace kiloton::ssa {

enum class Linkage : std::uint8_t {
  Hidden,    // defined in this executable or library, and not visible outside it
  Public,    // defined in it, and visible
  External,  // may be in another shared object
};

/// `name` is the linker's name, and may hold any text.
struct Symbol {
  std::string name;
  Linkage linkage = Linkage::Hidden;
  std::uint32_t data = kNone;  // its definition in Module::data, if it has one
};

/// An 8-byte address within data.
struct Relocation {
  std::uint64_t offset = 0;
  SymbolId symbol = kNone;
  std::int64_t addend = 0;
};

/// Initialised, 16-aligned bytes.
struct Data {
  SymbolId symbol = kNone;
  bool writable = false;
  std::vector<std::uint8_t> bytes = {};
  std::vector<Relocation> relocations = {};  // by ascending offset
};

struct CType {
  Type type = Type::None;
  bool is_signed = false;

  friend bool operator==(const CType&, const CType&) = default;
};

enum class CKind : std::uint8_t {
  Pure,        // touches no memory that the program can see, but may read the rounding mode
  Impure,      //
  Allocating,  // advances the published frontier, within the bytes that its argument `bytes_needed` names
  Suspending,  // see abi/frames.h
  ReturnToC,   // Thread_returnToC: suspends, and makes kt_program.run return
};

struct CFunction {
  SymbolId symbol = kNone;  // kNone if the call's first argument is the function's address
  CKind kind = CKind::Impure;
  std::vector<CType> params = {};  // without that address
  CType result = {};
  std::uint32_t bytes_needed = kNone;

  friend bool operator==(const CFunction&, const CFunction&) = default;
};

/// Assembly in the target's syntax. In `text`, %0 is the result if there is one, the arguments follow, and %% is %.
struct InlineAsm {
  enum class Constraint : std::uint8_t { Register, Memory, Immediate };  // a Memory argument is an I64 address

  std::string text;
  std::vector<Constraint> arguments;
  std::vector<std::string> clobbers;  // register names; flags and memory always count as clobbered
};

/// What the target throws for assembly that it cannot honour.
struct BadInlineAsm : std::invalid_argument {
  BadInlineAsm(std::uint32_t which, const std::string& cause) : std::invalid_argument(cause), index(which) {}

  std::uint32_t index;  // into Module::inline_asms
};

struct Kernel;
/// Gives assembly that takes the kernel's arguments in registers, or nothing if the target lacks an operation.
using Vectorizer = std::optional<InlineAsm> (*)(const Kernel&);

struct SourceMaps {
  std::vector<std::string> names;
  std::vector<KtSource> sources;
  std::vector<std::vector<std::uint32_t>> seqs;
};

/// For debuggers. Empty if there is to be no line table.
struct SourceLines {
  struct Line {
    std::uint32_t file = 0;
    std::uint32_t number = 0;
  };

  std::vector<std::string> files;
  std::vector<Line> lines;  // by Origin
};

struct Module {
  std::vector<Function> functions;
  FunctionId main = 0;
  std::vector<Symbol> symbols;
  std::vector<Data> data;
  std::vector<CFunction> c_functions;
  std::vector<InlineAsm> inline_asms;
  std::vector<KtObjectType> object_types;
  std::array<SymbolId, KT_STATICS_COUNT> statics = {kNone, kNone, kNone, kNone};
  /// Not empty if frames must keep their source positions, so that no function may be inlined.
  SourceMaps source_maps;
  SourceLines source_lines;
  std::size_t shelf_reach = kShelfReach;
  bool handles_signals = false;
  Vectorizer vectorizer = nullptr;  // the target's, if it has one

  // The rest only goes into kt_program.
  std::uint64_t magic = 0;
  std::uint64_t alignment = KT_OBJECT_ALIGNMENT;
  std::uint64_t profile_kind = KT_PROFILE_NONE;
  bool profile_stack = false;
  std::vector<std::string> runtime_words;

  bool is_named(const CFunction& callee, std::string_view name) const {
    return callee.symbol != kNone && symbols[callee.symbol].name == name;
  }
  bool switches_threads(const CFunction& callee) const { return is_named(callee, "GC_switchToThread"); }

  /// Find or add by a linear search, so they suit a few calls only.
  SymbolId symbol(std::string_view name, Linkage linkage = Linkage::Hidden);
  SymbolId define(std::string_view name, Data definition);
  std::uint32_t c_function(const CFunction& function);
};

}  // namespace kiloton::ssa
