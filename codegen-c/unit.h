#pragma once

// One C file. It names what its code refers to, and declares each such thing once, on first use.

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "ssa/module.h"

namespace kiloton::codegen_c {

/// Which parameters of a function are C parameters. The rest go through kt_values, so that no call has arguments on
/// the C stack, and an optimising compiler can turn every tail call into a jump.
std::vector<bool> passed_in_registers(const ssa::Function& function);

class Unit {
 public:
  Unit(const ssa::Module& module, const std::vector<bool>& resumable, const std::vector<bool>& leavers)
      : module_(module), resumable_(resumable), leavers_(leavers) {}

  const ssa::Module& module() const { return module_; }
  bool is_resumable(ssa::FunctionId id) const { return resumable_[id]; }
  bool may_leave_thread(ssa::FunctionId id) const { return leavers_[id]; }

  std::string function(ssa::FunctionId id);
  /// As `KtResult name(char* frontier, ...)`, with each parameter named for its value.
  std::string signature(ssa::FunctionId id) const;
  /// The KtResume that enters a piece of a function.
  std::string resumer(ssa::FunctionId id, std::uint32_t piece);

  /// A u64 constant expression.
  std::string address(ssa::SymbolId id, std::int64_t offset);
  /// The same for use in code, where it need not be constant.
  std::string load_address(ssa::SymbolId id, std::int64_t offset);
  /// Must come before any use of the symbol's address. Gives its name in C.
  std::string declare_object(ssa::SymbolId id, std::string_view type, std::string_view suffix = "");

  std::string call_c(std::uint32_t index, const std::vector<std::string>& args);
  /// A function that takes the frontier, the top of the stack and the arguments, makes the call, and gives a KtResult.
  std::string suspending_wrapper(std::uint32_t index);

  std::string layout(const std::vector<std::uint32_t>& words);

  void add_definitions(std::string_view text) { definitions_ += text; }
  std::string text() const;

 private:
  bool is_new(const std::string& name) { return declared_.insert(name).second; }
  std::string function_name(ssa::FunctionId id) const;

  const ssa::Module& module_;
  const std::vector<bool>& resumable_;
  const std::vector<bool>& leavers_;
  boost::unordered_flat_set<std::string> declared_;
  boost::unordered_flat_map<std::vector<std::uint32_t>, std::size_t> layouts_;
  std::string declarations_;
  std::string definitions_;
};

}  // namespace kiloton::codegen_c
