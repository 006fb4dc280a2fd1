#pragma once

#include <string>

#include "ssa/module.h"

namespace kiloton::driver {

/// A Graphviz graph for each function, with the code of each block in its node.
std::string draw_flow_graphs(const ssa::Module& module);

}  // namespace kiloton::driver
