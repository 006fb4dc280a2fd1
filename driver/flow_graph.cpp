#include "driver/flow_graph.h"

#include <fmt/core.h>

#include "ssa/print.h"

namespace kiloton::driver {
namespace {

/// For the inside of a quoted string. Graphviz reads those as UTF-8, and names may hold any bytes.
std::string escaped(std::string_view text) {
  std::string result;
  for (unsigned char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c >= ' ' && c <= '~' ? static_cast<char>(c) : '?';
  }
  return result;
}

std::string draw_block(const ssa::Module& module, const ssa::Function& function, ssa::BlockId id) {
  const ssa::Block& block = function.blocks[id];
  std::string label = fmt::format("^{}", id);
  for (ssa::Value param : block.params) label += fmt::format(" %{}", param);
  for (ssa::Value inst : block.insts) label += "\\l" + escaped(ssa::print(module, function, inst));
  label += "\\l" + escaped(ssa::print(module, function, block.terminator));
  std::string text = fmt::format("  {} [label=\"{}\\l\"];\n", id, label);
  for (const ssa::Edge& edge : block.edges) {
    const bool is_cold = edge.likelihood == ssa::Likelihood::Unlikely;
    text += fmt::format("  {} -> {}{};\n", id, edge.target, is_cold ? " [style=dashed]" : "");
  }
  return text;
}

}  // namespace

std::string draw_flow_graphs(const ssa::Module& module) {
  std::string text;
  for (const ssa::Function& function : module.functions) {
    text += fmt::format("digraph \"{}\" {{\n  node [shape=box, fontname=monospace];\n", escaped(function.name));
    for (ssa::BlockId id = 0; id < function.blocks.size(); ++id) text += draw_block(module, function, id);
    text += "}\n";
  }
  return text;
}

}  // namespace kiloton::driver
