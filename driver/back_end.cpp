#include "driver/back_end.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "codegen-amd64/emit.h"
#include "codegen-amd64/vectors.h"
#include "codegen-c/emit.h"
#include "driver/error.h"
#include "driver/files.h"
#include "driver/flow_graph.h"
#include "driver/inline_asm.h"
#include "driver/toolchain.h"
#include "ssa/feedback.h"
#include "ssa/lift.h"
#include "ssa/pipeline.h"

namespace kiloton::driver {
namespace {

/// Saved worlds and profiles belong to one executable, so this covers whatever shapes it. Equal builds get equal ones.
std::uint64_t magic_number(const Options& options, std::uint64_t program_hash) {
  std::size_t hash = program_hash;
  const auto mix = [&](const auto&... values) { (boost::hash_combine(hash, values), ...); };
  mix(hash_file("/proc/self/exe"), hash_file(runtime_archive(options)));
  for (const std::string& file : options.linked_files) mix(hash_file(file));
  for (const auto* list : {&options.cc_options, &options.as_options, &options.link_options}) {
    for (const ToolOption& option : *list) mix(option.word, option.only_for);
  }
  mix(uses_native_codegen(options), options.format, options.pi_style, options.emit_main, options.debug, options.cc);
  mix(options.profile_kind, options.profile_stack, options.runtime_words, options.c_piece_weight, options.shelf_reach);
  mix(options.has_v3, options.feedback_to, options.feedback_from.empty() ? 0 : hash_file(options.feedback_from));
  const ssa::PipelineOptions& passes = options.passes;
  mix(passes.optimize, passes.disabled_passes, passes.pass_limit, passes.function_limit);
  return hash;
}

/// A saved dump does not say which kind of profile it was made for, but it shows whether it was made for one.
void check_profiling(const ssa::Module& module, const Options& options) {
  const bool writes_profile =
      std::ranges::any_of(module.symbols, [](const ssa::Symbol& symbol) { return symbol.name == "GC_profileDone"; });
  if (options.profile_kind != KT_PROFILE_NONE && module.source_maps.names.empty()) {
    throw Error(fmt::format("{} was made without -profile, so it cannot be profiled", options.program));
  }
  if (options.profile_kind == KT_PROFILE_NONE && writes_profile) {
    throw Error(fmt::format("{} was made with -profile; give that flag again", options.program));
  }
}

ssa::Module lift(const Build& build, machine::Program program) {
  const Build::Phase phase(build, "lift");
  const Options& options = build.options;
  return ssa::lift(program, {.jobs = options.jobs, .source_lines = options.debug, .shelf_reach = options.shelf_reach});
}

void use_feedback(ssa::Module& module, const Options& options) {
  try {
    if (!options.feedback_from.empty()) ssa::apply_counts(module, read_file(options.feedback_from));
  } catch (const std::invalid_argument& error) {
    throw Error(fmt::format("cannot optimise by {}: {}", options.feedback_from, error.what()));
  }
  if (!options.feedback_to.empty()) ssa::add_counters(module, std::filesystem::absolute(options.feedback_to).string());
}

void optimise(const Build& build, ssa::Module& module) {
  const Build::Phase phase(build, "optimise");
  ssa::PipelineOptions passes = build.options.passes;
  passes.jobs = build.options.jobs;
  passes.keep = [&](std::string_view name, std::string_view text) {
    build.deliver_text(text, fmt::format("{}.{}.kssa", output_file(build.options, ""), name));
  };
  passes.report_time = [&](std::string_view pass, double seconds) { build.report_time(2, pass, seconds); };
  if (uses_native_codegen(build.options)) module.vectorizer = amd64::vectorize;
  ssa::run_pipeline(module, passes);
}

std::vector<std::string> emit(const Build& build, ssa::Module module) {
  const Options& options = build.options;
  const Build::Phase phase(build, "emit");
  if (!uses_native_codegen(options)) {
    codegen_c::EmitOptions emit_options{.jobs = options.jobs};
    if (options.c_piece_weight != 0) emit_options.piece_weight = options.c_piece_weight;
    return codegen_c::emit(std::move(module), emit_options);
  }
  const bool is_read = options.keep_generated || options.stop == Stop::Generated;
  return amd64::emit(
      std::move(module),
      {.jobs = options.jobs, .verify = options.passes.verify, .has_v3 = options.has_v3, .annotate = is_read});
}

}  // namespace

std::vector<std::string> generate_code(const Build& build, machine::Program program, std::uint64_t program_hash) {
  const Options& options = build.options;
  const AsmPlaces asm_places(program);
  ssa::Module module = lift(build, std::move(program));
  asm_places.mark_lines(module);
  check_profiling(module, options);
  module.magic = magic_number(options, program_hash);
  module.profile_kind = options.profile_kind;
  module.profile_stack = options.profile_stack;
  module.runtime_words = options.runtime_words;
  use_feedback(module, options);
  optimise(build, module);
  if (options.keep_dot) build.deliver_text(draw_flow_graphs(module), output_file(options, "") + ".dot");
  try {
    return emit(build, std::move(module));
  } catch (const ssa::BadInlineAsm& error) {
    asm_places.report(error);
  }
}

}  // namespace kiloton::driver
