#include "ssa/lift.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include "ssa/cfg.h"
#include "ssa/verify.h"
#include "tests/unit/machine/support.h"

namespace kiloton::ssa {
namespace {

using testing::ElementsAre;

Module lifted(const machine::Program& program) {
  Module module = lift(program);
  verify(module);
  return module;
}

/// The function under test comes first.
Module lifted(const std::string& text) {
  return lifted(machine::from_mir(text + "\nfunc main() noreturn noraise {\ntrap\n}"));
}

std::vector<Inst> all(const Function& function, Op op) {
  std::vector<Inst> found;
  for (const Block& block : function.blocks) {
    for_each_definition(block, [&](Value value) {
      if (function[value].op == op) found.push_back(function[value]);
    });
  }
  return found;
}

std::vector<std::string> c_calls(const Module& module, const Function& function) {
  std::vector<std::string> names;
  for (const Inst& call : all(function, Op::CallC))
    names.push_back(module.symbols[module.c_functions[call.aux].symbol].name);
  return names;
}

TEST(Lift, DropsMltonsBookkeeping) {
  const Module module = lifted(machine::from_dump(machine::sample_dump()));
  EXPECT_TRUE(all(module.functions[0], Op::Store).empty());
  const Function& function = module.functions[1];
  EXPECT_THAT(c_calls(module, function), ElementsAre());
  EXPECT_EQ(all(function, Op::Store).size(), 1U);
  ASSERT_EQ(all(function, Op::Allocate).size(), 1U);
  EXPECT_EQ(all(function, Op::Allocate)[0].imm, 24);
  EXPECT_EQ(all(function, Op::Raise).at(0).args.size(), 1U);
  EXPECT_EQ(module.data[module.symbols[module.statics[KT_STATICS_COUNTED]].data].relocations.at(0).addend, 40);
}

TEST(Lift, FoldsALargeHeapCheckButKeepsAPlainCollection) {
  const Module module = lifted(R"(
    import GC_collect(cptr, w64, signed w32) reentrant ensures 1
    func f(n: w64) {
      ccall GC_collect(state, n, 1)
      signalled = CPointer_equal(state.limit, null)
      if signalled then collect else check
    check:
      room = CPointer_diff(state.limit_plus_slop, state.frontier)
      short = WordU64_lt(room, n)
      if short then collect else done
    collect:
      ccall GC_collect(state, n, 0)
    done:
      return
    })");
  const Function& function = module.functions[0];
  const std::vector<Inst> calls = all(function, Op::CallC);
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_TRUE(function.is_constant(calls[0].args[1], 0));
  EXPECT_TRUE(function.is_constant(calls[0].args[2], 1));
}

TEST(Lift, GivesEachAccessItsRegion) {
  const Module module = lifted(R"(
    object A(w64, mut w32, mut w32)
    sequence S(mut w8)
    global fixed = 1
    global varying = 1
    func f(a: A, s: S, v: String, q: cptr) {
      raise a.0, a.header, s.length, v[0], s.header, at(w8, q, 0), state.atomic_state, a.1, a.2, s[0], @varying, @fixed
    other:
      @varying = 2
      trap
    })");
  std::vector<std::uint32_t> regions;
  for (const Inst& load : all(module.functions[0], Op::Load)) regions.push_back(load.aux);
  ASSERT_EQ(regions.size(), 11U);
  EXPECT_THAT(std::vector(regions.begin(), regions.begin() + 7),
              ElementsAre(kImmutableRegion, kImmutableRegion, kImmutableRegion, kVectorRegion, kUnknownRegion,
                          kUnknownRegion, kStateRegion));
  EXPECT_GE(regions[7], kFirstMutableRegion);
  EXPECT_EQ(std::adjacent_find(regions.begin() + 7, regions.end(), std::greater_equal<>()), regions.end());
}

TEST(Lift, KnowsImportsByNameAndByKind) {
  const Module module = lifted(R"(
    import Real32_Math_ln(r32) -> r32
    import Real64_modf(r64, cptr) -> r64
    import __builtin_popcountll(w64) -> signed w32
    import labs(w64) -> w64 pure
    import strlen(String) -> w64 pure
    import IntInf_neg(cptr, Word64Vector, w64) -> Word64Vector modifies_frontier needs 2
    import GC_pack(cptr) reentrant
    import Thread_returnToC() reentrant switches_to
    func f(x: w64) {
      ccall Real32_Math_ln(2)
      ccall Real64_modf(2, null)
      n = ccall __builtin_popcountll(x)
      ccall labs(x)
      ccall strlen("")
      ccall IntInf_neg(state, 1, 48)
      ccall GC_pack(state)
      ccall Thread_returnToC() noreturn
    })");
  const Function& function = module.functions[0];
  EXPECT_THAT(c_calls(module, function),
              ElementsAre("logf", "modf", "labs", "strlen", "IntInf_neg", "GC_pack", "Thread_returnToC"));
  std::vector<CKind> kinds;
  for (const Inst& call : all(function, Op::CallC)) kinds.push_back(module.c_functions[call.aux].kind);
  EXPECT_THAT(kinds, ElementsAre(CKind::Pure, CKind::Impure, CKind::Pure, CKind::Impure, CKind::Allocating,
                                 CKind::Suspending, CKind::ReturnToC));
  EXPECT_EQ(all(function, Op::PopCount).size(), 1U);
  EXPECT_EQ(all(function, Op::Unreachable).size(), 1U);
}

TEST(Lift, TypesAJoinByHowTheSlotIsRead) {
  const Module module = lifted(R"(
    func f(c: w32, s: String) {
      $0: w64 = 1
      if c then other else pointer
    other:
      $0: String = s
    pointer:
      n = $0.length
      $0: w64 = n
      if c then more else word
    more:
      $0 = 4096
    word:
      raise $0
    })");
  std::vector<Type> types;
  for (const Inst& param : all(module.functions[0], Op::Param)) types.push_back(param.type);
  EXPECT_THAT(types, ElementsAre(Type::I32, Type::Ptr, Type::Ptr, Type::I64));
}

TEST(Lift, HandlesEveryPrimitive) {
  for (const machine::Primitive& primitive : machine::primitives()) {
    std::string args;
    for (const machine::TypeId type : primitive.arguments) {
      args += (type == machine::kAnyObjptr ? 'p' : "?bhwlfdq"[type]) + std::string(", ");
    }
    EXPECT_NO_THROW(
        lifted(fmt::format("sequence S(mut w8)\nfunc f(b: w8, h: w16, w: w32, l: w64, f: r32, d: r64, q: cptr, p: S) "
                           "{{\n{}{}({})\nreturn\n}}",
                           primitive.result == machine::kUnit ? "" : "x = ", primitive.name, args)))
        << primitive.name;
  }
}

/// A block adds two variables into a third, raises one if the path ends, and otherwise goes where the path says.
struct RandomBlock {
  std::array<int, 3> variables;
  std::array<int, 2> targets;
};

/// Follows the same path through the lifted function, and returns what it raises.
std::int64_t walk(const Function& function, const std::vector<bool>& path) {
  std::map<Value, std::uint64_t> values;
  const auto get = [&](Value value) { return function.is_constant(value) ? function[value].imm : values.at(value); };
  auto step = path.begin();
  for (const Block* block = &function.blocks[kEntry];;) {
    for (const Value value : block->insts) values[value] = get(function[value].args[0]) + get(function[value].args[1]);
    const Inst& end = function[block->terminator];
    if (end.op == Op::Raise) return static_cast<std::int64_t>(get(end.args[0]));
    const Edge& edge = block->edges[end.op == Op::Jump ? 0 : step == path.end() ? 2 : *step++ ? 1 : 0];
    block = &function.blocks[edge.target];
    std::vector<std::uint64_t> passed;
    for (const Value arg : edge.args) passed.push_back(get(arg));
    for (std::size_t i = 0; i < passed.size(); ++i) values[block->params[i]] = passed[i];
  }
}

RC_GTEST_PROP(Lift, KeepsTheMeaningOfVariablesInAnyFlowGraph, (const std::vector<bool>& path)) {
  const auto below = [](int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); };
  std::vector<RandomBlock> blocks(1 + below(12));
  std::string text = "func f(c: w32) {\nv0 = 1\nv1 = 10\nv2 = 100\nv3 = 1000\n";
  for (int id = 0; RandomBlock & block : blocks) {
    const int count = static_cast<int>(blocks.size());
    block = {{below(4), below(4), below(4)}, {below(count), below(count)}};
    text += fmt::format(
        "b{0}:\nv{1} = Word64_add(v{2}, v{3})\nswitch c {{0 -> b{4}, 1 -> b{5}, else -> e{0}}}\ne{0}:\nraise v{1}\n",
        id++, block.variables[0], block.variables[1], block.variables[2], block.targets[0], block.targets[1]);
  }
  std::array<std::uint64_t, 4> variables = {1, 10, 100, 1000};
  const RandomBlock* block = blocks.data();
  for (std::size_t step = 0;; block = &blocks[block->targets[path[step++] ? 1 : 0]]) {
    variables[block->variables[0]] = variables[block->variables[1]] + variables[block->variables[2]];
    if (step == path.size()) break;
  }
  const Function function = lifted(text + "}").functions[0];
  RC_ASSERT(walk(function, path) == static_cast<std::int64_t>(variables[block->variables[0]]));

  const std::vector<std::uint32_t> uses = count_uses(function);
  for (const Block& each : function.blocks) {
    for (const Value param : each.params) RC_ASSERT(uses[param] != 0U);
  }
}

}  // namespace
}  // namespace kiloton::ssa
