#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "native/frames.h"
#include "ssa/module.h"
#include "ssa/text.h"

namespace kiloton::amd64 {

using ssa::put;

/// What all units of a program share.
struct Program {
  const ssa::Module& module;
  ssa::SymbolId state;
  ssa::SymbolId area;
  std::vector<std::string> labels;  // of the functions
  std::vector<bool> clears_carry;   // some caller tests the carry flag when this function returns
  bool verify;
  bool has_v3;
  bool annotate;
  std::vector<native::RegSet> clobbers = {};  // what a call of each function may change
  std::vector<bool> switches = {};            // a call of this function may return in another thread's turn
};

inline constexpr std::string_view kRunLabel = "kt.run";
inline constexpr std::string_view kReturnToCLabel = "kt.return_to_c";
inline constexpr std::string_view kStackBarrierLabel = "kt.stack_barrier";
inline constexpr std::string_view kWatermarkLabel = "kt.watermark";
inline constexpr std::string_view kSegmentEndLabel = "kt.segment_end";

std::string sites_label(std::size_t unit, bool is_end);

/// One file of assembly: its code, and the constants, stubs and frame tables that the code asks for.
class Unit {
 public:
  explicit Unit(const Program& program);

  /// Gives text for a symbol plus an offset.
  std::string symbol(ssa::SymbolId id, std::int64_t offset = 0);
  std::string state_field(std::size_t offset) {
    return symbol(program.state, static_cast<std::int64_t>(offset)) + "(%rip)";
  }
  /// Gives a memory operand that holds the 8 bytes of `expression`.
  std::string pooled(const std::string& expression);
  /// Gives the label of code with this body, which passes from one stack to another.
  std::string stub(const std::string& body);
  /// Marks the return address of the call that was just written.
  void add_site(const native::FrameLayout& layout);
  /// Gives the code that follows to a line of the source, if there is a line table.
  void attribute(ssa::Origin origin);
  /// Adds a comment to the line just written.
  void remark(std::string_view comment);

  void define_label(std::string_view label);
  void begin_function(std::string_view label);
  void end_function(std::string_view label);
  std::string finish(std::size_t index);

  const Program& program;
  std::string text;
  std::string tables;  // read-only

 private:
  void write_stubs();

  std::set<ssa::SymbolId> hidden_;
  std::map<std::string, std::size_t> pool_;
  std::map<std::string, std::size_t> stubs_;
  std::map<native::FrameLayout, std::size_t> layouts_;
  std::vector<std::size_t> sites_;
  ssa::Origin origin_ = ssa::kNone;
};

}  // namespace kiloton::amd64
