#include "codegen-amd64/emit.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "codegen-amd64/c_calls.h"
#include "codegen-amd64/data.h"
#include "codegen-amd64/extensions.h"
#include "codegen-amd64/functions.h"
#include "codegen-amd64/select.h"
#include "codegen-amd64/switching.h"
#include "ssa/parallel.h"
#include "ssa/program_tables.h"

namespace kiloton::amd64 {
namespace {

using ssa::FunctionId;
using ssa::Op;

/// The index makes the name unique, and unlike any in C.
std::string label_of(const ssa::Function& function, FunctionId id) {
  constexpr std::size_t kLongest = 200;
  std::string name = function.name.substr(0, kLongest);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const bool starts_well = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return fmt::format("{}{}.{}", starts_well ? "" : "_", name, id);
}

/// A tail call's callee returns to callers that it does not know.
std::vector<bool> find_carry_clearers(const ssa::Module& module) {
  std::vector<bool> clears(module.functions.size());
  std::vector<FunctionId> work;
  const auto add = [&](FunctionId id) {
    if (!clears[id]) work.push_back(id);
    clears[id] = true;
  };
  for (FunctionId id = 0; id < clears.size(); ++id) {
    if (module.functions[id].may_raise) add(id);
  }
  while (!work.empty()) {
    const ssa::Function& function = module.functions[work.back()];
    work.pop_back();
    for (const ssa::Block& block : function.blocks) {
      if (function[block.terminator].op == Op::TailCall) add(function[block.terminator].aux);
    }
  }
  return clears;
}

ssa::SymbolId add_argument_area(ssa::Module& module) {
  std::size_t most = 1;
  for (const ssa::Function& function : module.functions) {
    for (const ssa::Block& block : function.blocks) {
      if (function[block.terminator].op != Op::Switch) most = std::max(most, function[block.terminator].args.size());
    }
  }
  return module.define("kt.arguments",
                       {.writable = true, .bytes = std::vector<std::uint8_t>(most * native::kSlotBytes)});
}

/// Gives the first function of each unit, and then the number of functions.
std::vector<FunctionId> divide_into_units(const ssa::Module& module) {
  constexpr std::size_t kLeastValues = 12000;
  constexpr std::size_t kMostUnits = 128;
  std::size_t total = 0;
  for (const ssa::Function& function : module.functions) total += function.values.size();
  std::vector<FunctionId> starts = {0};
  std::size_t values = 0;
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    if (values > std::max(kLeastValues, total / kMostUnits)) {
      starts.push_back(id);
      values = 0;
    }
    values += module.functions[id].values.size();
  }
  starts.push_back(static_cast<FunctionId>(module.functions.size()));
  return starts;
}

void add_tables(ssa::Module& module, std::size_t code_units, std::string_view main_label) {
  ssa::Data sites = {.bytes = std::vector<std::uint8_t>(code_units * sizeof(KtNativeSites))};
  for (std::size_t i = 0; i < 2 * code_units; ++i) {
    sites.relocations.push_back({i * native::kSlotBytes, module.symbol(sites_label(i / 2, i % 2 != 0))});
  }
  add_program_tables(module, {.run = module.symbol(kRunLabel),
                              .start = module.symbol(main_label),
                              .stack_barrier = module.symbol(kStackBarrierLabel),
                              .watermark = module.symbol(kWatermarkLabel),
                              .segment_end = module.symbol(kSegmentEndLabel),
                              .site_tables = module.define("kt.site_tables", std::move(sites)),
                              .site_table_count = code_units});
}

}  // namespace

std::vector<std::string> emit(ssa::Module module, const EmitOptions& options) {
  // A bad name is an error even in code that was optimised away.
  for (std::uint32_t i = 0; i < module.inline_asms.size(); ++i) clobbers_of(module, i);
  if (options.has_v3) inline_real_functions(module);
  Program program = {module,
                     module.symbol("kt_state"),
                     add_argument_area(module),
                     {},
                     find_carry_clearers(module),

                     options.verify,
                     options.has_v3,
                     options.annotate};
  for (FunctionId id = 0; id < module.functions.size(); ++id)
    program.labels.push_back(label_of(module.functions[id], id));
  const std::vector<FunctionId> starts = divide_into_units(module);
  const std::size_t code_units = starts.size() - 1;
  add_tables(module, code_units, program.labels[module.main]);

  program.switches = find_switchers(module);
  program.clobbers.resize(module.functions.size());
  ssa::parallel_for(module.functions.size(), options.jobs,
                    [&](std::size_t id) { program.clobbers[id] = find_clobbers(program, module.functions[id]); });

  std::vector<std::string> texts(code_units + 1);
  ssa::parallel_for(texts.size(), options.jobs, [&](std::size_t index) {
    Unit unit(program);
    if (index == code_units) {
      write_entry_points(unit);
      for (const ssa::Data& data : module.data) write_data(unit, data);
    } else {
      for (FunctionId id = starts[index]; id < starts[index + 1]; ++id) {
        ssa::Function& function = module.functions[id];
        write_function(unit, id, function);
        function.values = std::vector<ssa::Inst>();
        function.blocks = std::vector<ssa::Block>();
      }
    }
    texts[index] = unit.finish(index);
  });
  return texts;
}

}  // namespace kiloton::amd64
