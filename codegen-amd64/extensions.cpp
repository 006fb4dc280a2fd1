#include "codegen-amd64/extensions.h"

#include <algorithm>
#include <string_view>

namespace kiloton::amd64 {
namespace {

struct RealFunction {
  std::string_view name;
  std::size_t arity;
  std::string_view text;
};

// In the immediate, 8 keeps the inexact flag clear, and the rest is the direction; 4 means the current one.
constexpr RealFunction kRealFunctions[] = {
    {"floor", 1, "vroundsd $9, %1, %1, %0"},
    {"floorf", 1, "vroundss $9, %1, %1, %0"},
    {"ceil", 1, "vroundsd $10, %1, %1, %0"},
    {"ceilf", 1, "vroundss $10, %1, %1, %0"},
    {"trunc", 1, "vroundsd $11, %1, %1, %0"},
    {"truncf", 1, "vroundss $11, %1, %1, %0"},
    {"rint", 1, "vroundsd $4, %1, %1, %0"},
    {"rintf", 1, "vroundss $4, %1, %1, %0"},
    {"fma", 3, "vmovaps %3, %0\n\tvfmadd231sd %2, %1, %0"},
    {"fmaf", 3, "vmovaps %3, %0\n\tvfmadd231ss %2, %1, %0"},
};

bool is_declared_as(const ssa::Module& module, const ssa::CFunction& callee, const RealFunction& known) {
  const ssa::CType real = {known.name.ends_with('f') ? ssa::Type::F32 : ssa::Type::F64};
  return callee.kind == ssa::CKind::Pure && callee.symbol != ssa::kNone &&
         module.symbols[callee.symbol].name == known.name && callee.result == real &&
         callee.params == std::vector(known.arity, real);
}

}  // namespace

void inline_real_functions(ssa::Module& module) {
  std::vector<std::uint32_t> texts(module.c_functions.size(), ssa::kNone);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (const RealFunction& known : kRealFunctions) {
      if (!is_declared_as(module, module.c_functions[i], known)) continue;
      texts[i] = static_cast<std::uint32_t>(module.inline_asms.size());
      module.inline_asms.push_back(
          {std::string(known.text), std::vector(known.arity, ssa::InlineAsm::Constraint::Register), {}});
    }
  }
  for (ssa::Function& function : module.functions) {
    for (ssa::BlockId block = 0; block < function.blocks.size(); ++block) {
      const ssa::Inst call = function.terminator(block);
      if (call.op != ssa::Op::CallC || texts[call.aux] == ssa::kNone) continue;
      const ssa::BlockId landing = function.blocks[block].edges[0].target;
      ssa::Values results = {
          function.append(block, {ssa::Op::InlineAsm, function[call.args[0]].type, 0, texts[call.aux], 0, call.args})};
      results.resize(function.blocks[landing].params.size());
      function.jump(block, landing, std::move(results));
    }
  }
}

}  // namespace kiloton::amd64
