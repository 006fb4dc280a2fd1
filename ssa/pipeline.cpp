#include "ssa/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_set.hpp>
#include <chrono>
#include <map>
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
  bool spans_functions = false;  // so that it cannot be limited to some of them
};

constexpr Pass kSimplify = {"simplify", simplify};
constexpr Pass kThreadJumps = {"thread-jumps", thread_jumps};
constexpr Pass kRanges = {"ranges", use_ranges};
constexpr Pass kSummarize = {.name = "summarize", .on_module = summarize, .spans_functions = true};
constexpr Pass kInline = {.name = "inline", .on_module = inline_calls};

constexpr Pass kTailCalls = {.name = "tail-calls", .on_module = make_tail_calls};
constexpr Pass kPeel = {"peel-loops", peel_loops};

constexpr Pass kPasses[] = {
    {.name = "tidy", .required = true},
    {.name = "polls", .on_function = insert_polls, .required = true},
    {.name = "inline-accessors", .on_module = inline_accessors},
    kSummarize,
    kSimplify,
    {.name = "arguments", .on_module = drop_arguments, .spans_functions = true},
    kInline,
    kTailCalls,
    kSimplify,
    {.name = "specialize", .on_module = specialize, .spans_functions = true},
    kSummarize,
    kThreadJumps,
    {"twins", merge_twins},
    kInline,
    kSimplify,
    kTailCalls,
    kSummarize,
    kInline,
    kTailCalls,
    {.name = "tail-constructors", .on_module = loop_tail_constructors},
    {.name = "inline-recursion", .on_module = inline_recursion},
    {.name = "inline-shortcuts", .on_module = inline_shortcuts},
    kSummarize,
    kThreadJumps,
    kSimplify,
    {"unfold-loops", unfold_loops},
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
    {"remainders", share_divisions},
    kSimplify,
    kRanges,
    kTailCalls,
    {"sink", sink},
    {.name = "inline-sequences", .on_module = inline_sequences},
    {.name = "heap-checks", .on_module = insert_heap_checks, .required = true},
    {"inline-weaks", inline_weak_reads},
    {.name = "barriers", .on_module = insert_barriers, .required = true},
    {.name = "shelve", .on_function = shelve_values, .required = true},
};

std::uint64_t fingerprint(const Function& function) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  std::uint64_t hash = function.blocks.size();
  const auto add = [&](std::uint64_t word) { hash = std::rotl((hash ^ word) * kOddMultiplier, 29) + word; };
  const auto add_all = [&](const auto& values, std::uint64_t tag) {
    add(tag << 32U | values.size());
    for (const Value value : values) add(value);
  };
  for (const Inst& inst : function.values) {
    add(static_cast<std::uint64_t>(inst.imm) * kOddMultiplier + inst.aux);
    add_all(inst.args, static_cast<unsigned>(inst.op) << 16U | static_cast<unsigned>(inst.type) << 8U | inst.scale);
  }
  for (const Block& block : function.blocks) {
    add_all(block.params, block.edges.size());
    add_all(block.insts, block.terminator);
    for (const Edge& edge : block.edges) add_all(edge.args, edge.target);
  }
  return hash;
}

/// Runs passes, and spares the work that would change nothing.
class Runner {
 public:
  Runner(Module& module, const PipelineOptions& options) : module_(module), options_(options) {}

  void run(const Pass& pass) {
    if (pass.on_module != nullptr) run_on_module(pass);
    Fingerprints& finished = finished_[pass.name];
    const bool are_stale = pass.on_module != nullptr || current_.empty();
    current_.resize(module_.functions.size());
    parallel_for(current_.size(), options_.jobs, [&](std::size_t index) {
      Function& function = module_.functions[index];
      std::uint64_t& current = current_[index];
      if (are_stale) current = fingerprint(function);
      const bool is_wanted = pass.required || index < options_.function_limit;
      if (pass.on_function != nullptr && is_wanted && !finished.contains(current)) {
        pass.on_function(module_, function);
        current = fingerprint(function);
      }
      if (tidy_.contains(current)) return;
      tidy(function);
      current = fingerprint(function);
    });
    tidy_ = Fingerprints(current_.begin(), current_.end());
    finished = tidy_;
  }

 private:
  using Fingerprints = boost::unordered_flat_set<std::uint64_t>;

  void run_on_module(const Pass& pass) {
    std::vector<Function>& functions = module_.functions;
    const bool is_limited = !pass.required && !pass.spans_functions && options_.function_limit < functions.size();
    const auto limit = static_cast<std::ptrdiff_t>(is_limited ? options_.function_limit : functions.size());
    const std::vector<Function> untouched(functions.begin() + limit, functions.end());
    pass.on_module(module_, options_.jobs);
    if (is_limited) std::copy(untouched.begin(), untouched.end(), functions.begin() + limit);
  }

  Module& module_;
  const PipelineOptions& options_;
  std::vector<std::uint64_t> current_;  // of each function
  Fingerprints tidy_;
  std::map<std::string_view, Fingerprints> finished_;  // the functions as each pass last left them
};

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
  Runner runner(module, options);
  for (std::size_t position = 0; position < std::size(kPasses); ++position) {
    const Pass& pass = kPasses[position];
    const bool wanted =
        options.optimize && position < options.pass_limit && !is_listed(pass.name, options.disabled_passes);
    if (!wanted && !pass.required) continue;
    const std::string step = fmt::format("{:02}-{}", position, pass.name);
    const bool kept = options.keep && is_listed(pass.name, options.kept_passes);
    if (kept) options.keep(step + ".pre", print(module));
    const auto start = std::chrono::steady_clock::now();
    runner.run(pass);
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
  const PipelineOptions options;
  Runner(module, options).run(*pass);
}

}  // namespace kiloton::ssa
