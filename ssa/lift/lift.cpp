#include "ssa/lift.h"

#include <algorithm>
#include <string_view>

#include "ssa/lift/writer.h"
#include "ssa/parallel.h"

namespace kiloton::ssa {
namespace {

using lifting::Context;

SourceMaps lift_source_maps(const machine::SourceMaps& maps) {
  SourceMaps lifted{maps.names, {}, maps.seqs};
  for (const auto& source : maps.sources) lifted.sources.push_back({source.name, source.successor_seq});
  return lifted;
}

InlineAsm lift_asm(const machine::InlineAsm& source) {
  static_assert(static_cast<int>(machine::InlineAsm::Constraint::Memory) ==
                static_cast<int>(InlineAsm::Constraint::Memory));
  InlineAsm lifted{source.text, {}, source.clobbers};
  for (const auto constraint : source.constraints)
    lifted.arguments.push_back(static_cast<InlineAsm::Constraint>(constraint));
  return lifted;
}

Value add_text(Module& module, Function& function, std::string_view name, std::string_view text) {
  const SymbolId symbol = module.symbol(name);
  module.symbols[symbol].data = static_cast<std::uint32_t>(module.data.size());
  module.data.push_back({symbol, false, {text.begin(), text.end()}});
  return function.address(symbol);
}

/// The runtime starts a function that never leaves. For a main function that may, this one calls it and then halts.
Function make_start(const Context& context, Module& module, const machine::Exits& exits) {
  constexpr std::string_view kUnhandled = "unhandled exception\n";
  constexpr CType kWord{Type::I64};
  constexpr CType kInt{Type::I32, true};
  Function start;
  start.name = "start";
  start.may_raise = start.may_return = false;
  const BlockId entry = start.add_block();
  lifting::Writer returned{start, start.add_block()};
  lifting::Writer raised{start, start.add_block()};
  start.terminate(entry, {.op = Op::Call, .aux = module.main}, {{returned.block}, {raised.block}});
  const auto halt = [&](lifting::Writer& out, Value status) {
    out.call_c(module.c_function({module.symbol("MLton_halt"), CKind::Suspending, {kWord, kInt}}),
               {start.address(context.state), status}, Type::None);
    start.terminate(out.block, {.op = Op::Unreachable});
  };
  halt(returned, exits.results.empty() ? start.constant(Type::I32, 0) : start.add_param(returned.block, Type::I32));
  raised.call_c(
      module.c_function({module.symbol("write", Linkage::External), CKind::Impure, {kInt, kWord, kWord}, kWord}),
      {start.constant(Type::I32, 2), add_text(module, start, "kt_unhandled", kUnhandled),
       raised.word(kUnhandled.size())},
      Type::None);
  halt(raised, start.constant(Type::I32, 1));
  return start;
}

}  // namespace

Module lift(const machine::Program& program, const LiftOptions& options) {
  Module module;
  module.handles_signals = program.handles_signals;
  module.shelf_reach = options.shelf_reach;
  module.alignment = program.alignment;
  if (program.source_maps) module.source_maps = lift_source_maps(*program.source_maps);
  for (const machine::InlineAsm& source : program.inline_asms) module.inline_asms.push_back(lift_asm(source));

  Context context{program};
  context.samples_time = std::any_of(program.operands.begin(), program.operands.end(),
                                     [](const machine::Operand& o) { return o.is(machine::StateField::SourceSeq); });
  if (options.source_lines) context.origins.emplace(program, module.source_lines);
  lift_imports(context, module);
  lift_statics(context, module);

  module.functions.resize(program.functions.size());
  std::vector<BlockId> blocks(program.blocks.size(), kNone);
  parallel_for(program.functions.size(), options.jobs, [&](std::size_t id) {
    module.functions[id] = lift_function(context, module, static_cast<machine::FunctionId>(id), blocks);
  });

  const machine::Block& main = program.blocks[program.main];
  module.main = main.function;
  if (const machine::Exits& exits = program.exits[main.exits]; exits.returns || exits.raises) {
    module.functions.push_back(make_start(context, module, exits));
    module.main = static_cast<FunctionId>(module.functions.size() - 1);
  }
  return module;
}

}  // namespace kiloton::ssa
