#include "ssa/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <regex>
#include <stdexcept>

#include "ssa/lower/lower.h"
#include "ssa/parallel.h"
#include "ssa/passes/passes.h"
#include "ssa/print.h"
#include "ssa/tidy.h"
#include "ssa/verify.h"

namespace kiloton::ssa {
namespace {

/// Has one of the two bodies, or neither. Every pass ends by tidying each function.
struct Pass {
  std::string_view name;
  void (*on_function)(const Module&, Function&) = nullptr;
  void (*on_module)(Module&, unsigned jobs) = nullptr;
  bool required = false;
};

constexpr Pass kSimplify = {"simplify", simplify};
constexpr Pass kThreadJumps = {"thread-jumps", thread_jumps};
constexpr Pass kRanges = {"ranges", use_ranges};
constexpr Pass kSummarize = {.name = "summarize", .on_module = summarize};
constexpr Pass kInline = {.name = "inline", .on_module = inline_calls};

constexpr Pass kTailCalls = {.name = "tail-calls", .on_module = make_tail_calls};
constexpr Pass kPeel = {"peel-loops", peel_loops};

constexpr Pass kPasses[] = {
    {.name = "tidy", .required = true},
    kSummarize,
    kSimplify,
    kInline,
    kTailCalls,
    kSummarize,
    kThreadJumps,
    kInline,
    kSimplify,
    kTailCalls,
    {.name = "tail-constructors", .on_module = loop_tail_constructors},
    {.name = "inline-recursion", .on_module = inline_recursion},
    {.name = "inline-shortcuts", .on_module = inline_shortcuts},
    kSummarize,
    kThreadJumps,
    kSimplify,
    kRanges,
    kPeel,
    kThreadJumps,
    kSimplify,
    {"unswitch", unswitch_loops},
    kSimplify,
    kPeel,
    kSimplify,
    kRanges,
    {"promote-fields", promote_fields},
    {"selects", make_selects},
    {.name = "unroll", .on_module = unroll_loops},
    kSimplify,
    kRanges,
    kTailCalls,
    {"sink", sink},
    {.name = "inline-sequences", .on_module = inline_sequences},
    {.name = "heap-checks", .on_module = insert_heap_checks, .required = true},
    {.name = "barriers", .on_module = insert_barriers, .required = true},
};

void run(const Pass& pass, Module& module, const PipelineOptions& options) {
  if (pass.on_module != nullptr) pass.on_module(module, options.jobs);
  parallel_for(module.functions.size(), options.jobs, [&](std::size_t index) {
    Function& function = module.functions[index];
    if (pass.on_function != nullptr && index < options.function_limit) pass.on_function(module, function);
    tidy(function);
  });
}

void verify_after(std::string_view step, const Module& module, unsigned jobs) {
  try {
    parallel_for(module.functions.size(), jobs, [&](std::size_t index) { verify(module, module.functions[index]); });
    verify_calls(module);
  } catch (const VerifyError& error) {
    throw VerifyError(fmt::format("after {}: {}", step, error.what()));
  }
}

bool is_listed(std::string_view name, const std::vector<std::string>& patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return std::regex_match(name.begin(), name.end(), std::regex(pattern));
  });
}

}  // namespace

void run_pipeline(Module& module, const PipelineOptions& options) {
  if (options.verify) verify_after("lifting", module, options.jobs);
  for (std::size_t position = 0; position < std::size(kPasses); ++position) {
    const Pass& pass = kPasses[position];
    const bool wanted =
        options.optimize && position < options.pass_limit && !is_listed(pass.name, options.disabled_passes);
    if (!wanted && !pass.required) continue;
    const std::string step = fmt::format("{:02}-{}", position, pass.name);
    const bool kept = options.keep && is_listed(pass.name, options.kept_passes);
    if (kept) options.keep(step + ".pre", print(module));
    const auto start = std::chrono::steady_clock::now();
    run(pass, module, options);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (options.report_time) options.report_time(pass.name, elapsed.count());
    if (kept) options.keep(step + ".post", print(module));
    if (options.verify) verify_after(step, module, options.jobs);
  }
}

void run_pass(Module& module, std::string_view name) {
  const auto* pass =
      std::find_if(std::begin(kPasses), std::end(kPasses), [&](const Pass& p) { return p.name == name; });
  if (pass == std::end(kPasses)) throw std::invalid_argument(fmt::format("there is no pass named {}", name));
  run(*pass, module, {});
}

}  // namespace kiloton::ssa
