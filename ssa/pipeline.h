#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ssa/module.h"

namespace kiloton::ssa {

struct PipelineOptions {
  bool optimize = true;  // if false, only the required passes run
  bool verify = false;   // run the verifier after every pass, and the checker after register allocation
  unsigned jobs = 1;
  std::vector<std::string> disabled_passes;  // regular expressions, each matched against a whole name
  std::vector<std::string> kept_passes;      // likewise: the program goes to `keep` before and after these
  /// For bisecting: optional passes run only at positions of the table below the first limit, and only on functions
  /// whose index is below the second.
  std::size_t pass_limit = SIZE_MAX;
  std::size_t function_limit = SIZE_MAX;
  /// Receives a name such as "03-simplify.post" and the printed program.
  std::function<void(std::string_view name, std::string_view text)> keep;
  std::function<void(std::string_view pass, double seconds)> report_time;
};

/// Optimises a lifted module and lowers it for an emitter. Afterwards heap checks, signal polls and write barriers are
/// plain branches and calls, and blocks are in reverse postorder with none unreachable.
void run_pipeline(Module& module, const PipelineOptions& options);

/// Runs one pass of the table by name, and throws std::invalid_argument if there is none.
void run_pass(Module& module, std::string_view name);

}  // namespace kiloton::ssa
