// A function such as `fold` tests again and again which closure it was given, though each caller knows. Such callers
// get a copy in which that argument's header is a constant, if most of the copy then folds away.

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <tuple>

#include "ssa/builder.h"
#include "ssa/call_graph.h"
#include "ssa/effects.h"
#include "ssa/parallel.h"
#include "ssa/passes/algebra.h"
#include "ssa/passes/passes.h"
#include "ssa/tidy.h"

namespace kiloton::ssa {
namespace {

constexpr std::size_t kMostWeight = 1500;
constexpr std::size_t kMostCopies = 12;  // that are tried, of one function

struct Variant {
  FunctionId function;
  std::size_t param;
  std::int64_t header;

  friend bool operator==(const Variant&, const Variant&) = default;
  friend std::size_t hash_value(const Variant& v) {
    return boost::hash_value(std::tuple(v.function, v.param, v.header));
  }
};

class HeaderReader final : Algebra {
 public:
  using Algebra::Algebra;

  std::optional<std::int64_t> header_of(Value object) {
    const Value header = emit({Op::Load, Type::I64, 0, kImmutableRegion, KT_HEADER_OFFSET, {object}});
    return header == kNone ? std::nullopt : std::optional(function_[header].imm);
  }

 private:
  Value emit(Inst inst) override { return rewrite(inst); }
};

bool passes_on(const Function& function, FunctionId id, const Inst& call, std::size_t param) {
  return calls_function(call) && call.aux == id && call.args[param] == function.blocks[kEntry].params[param];
}

/// The parameters whose headers are read in a loop, or in each of a chain of recursive calls.
std::vector<std::size_t> find_retested(const Function& function, FunctionId id) {
  if (weight_of(function) > kMostWeight) return {};
  const Flow flow(function);
  const Values& params = function.blocks[kEntry].params;
  std::vector<std::size_t> found;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Value value : function.blocks[block].insts) {
      if (!is_header(function[value])) continue;
      const std::size_t param = std::ranges::find(params, function[value].args[0]) - params.begin();
      if (param == params.size() || std::ranges::count(found, param) != 0) continue;
      const auto recurs = [&](const Block& each) { return passes_on(function, id, function[each.terminator], param); };
      if (flow.loops.of(block) != kNone || std::ranges::any_of(function.blocks, recurs)) found.push_back(param);
    }
  }
  return found;
}

/// Calls visit(call, variant) for each variant that a call in `caller` could use.
template <typename Visit>
void for_each_variant(const Module& module, Function& caller, const std::vector<std::vector<std::size_t>>& retested,
                      const Visit& visit) {
  HeaderReader reader(module, caller);
  for (const Block& block : caller.blocks) {
    const Inst call = caller[block.terminator];
    if (!calls_function(call) || call.aux >= retested.size()) continue;
    for (const std::size_t param : retested[call.aux]) {
      if (const auto header = reader.header_of(call.args[param]))
        visit(block.terminator, Variant{call.aux, param, *header});
    }
  }
}

std::optional<Function> make_copy(const Module& module, Variant variant) {
  const Function& original = module.functions[variant.function];
  Function copy = original;
  const Value header = copy.constant(Type::I64, variant.header);
  for (Value value = 0; value < copy.values.size(); ++value) {
    if (is_header(copy[value]) && copy[value].args[0] == copy.blocks[kEntry].params[variant.param])
      replace(copy, value, header);
  }
  tidy(copy);
  simplify(module, copy);
  tidy(copy);
  if (3 * weight_of(copy) > 2 * weight_of(original)) return std::nullopt;
  return copy;
}

}  // namespace

void specialize(Module& module, unsigned jobs) {
  std::vector<std::vector<std::size_t>> retested(module.functions.size());
  parallel_for(retested.size(), jobs, [&](std::size_t id) {
    retested[id] = find_retested(module.functions[id], static_cast<FunctionId>(id));
  });
  boost::unordered_flat_map<Variant, FunctionId> copy_of;
  std::vector<Variant> wanted;
  std::vector<std::size_t> tried(retested.size());
  for (Function& caller : module.functions) {
    for_each_variant(module, caller, retested, [&](Value, Variant variant) {
      if (tried[variant.function] == kMostCopies || !copy_of.emplace(variant, kNone).second) return;
      ++tried[variant.function];
      wanted.push_back(variant);
    });
  }

  std::vector<std::optional<Function>> copies(wanted.size());
  parallel_for(copies.size(), jobs, [&](std::size_t i) { copies[i] = make_copy(module, wanted[i]); });
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (!copies[i]) continue;
    const FunctionId id = copy_of[wanted[i]] = static_cast<FunctionId>(module.functions.size());
    Function& copy = module.functions.emplace_back(std::move(*copies[i]));
    for (const Block& block : copy.blocks) {
      if (passes_on(copy, wanted[i].function, copy[block.terminator], wanted[i].param)) copy[block.terminator].aux = id;
    }
  }
  for (Function& caller : module.functions) {
    for_each_variant(module, caller, retested, [&](Value call, Variant variant) {
      const auto found = copy_of.find(variant);
      if (found != copy_of.end() && found->second != kNone) caller[call].aux = found->second;
    });
  }
}

}  // namespace kiloton::ssa
