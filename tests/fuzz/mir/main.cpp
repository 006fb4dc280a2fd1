// random_mir FIRST END [PART...]
//
// Writes the cases with seeds from FIRST up to END, without the given parts, to cases.mir. What they must print goes to
// cases.ok, and the parts that are left go to cases.parts.

#include <fmt/format.h>
#include <fmt/os.h>

#include "machine/check.h"
#include "machine/print.h"
#include "tests/fuzz/mir/functions.h"
#include "tests/fuzz/mir/interpreter.h"

namespace kiloton::fuzz {
namespace {

constexpr std::size_t kStepLimit = 400'000;

struct Draw {
  std::uint64_t name;
  std::uint64_t seed;
};

machine::Program program_of(Dice& dice, const std::vector<Draw>& draws) {
  Code code;
  std::vector<BlockId> cases;
  for (const Draw draw : draws) dice.with_seed(draw.seed, [&] { cases.push_back(add_case(code, dice, draw.name)); });
  code.start(code.function("main", {}, {.raises = false}));
  for (const BlockId each : cases) code.call({}, each, {});
  code.return_values({});
  machine::Program program = code.finish();
  machine::check(program);
  return program;
}

void write_cases(std::uint64_t first, std::uint64_t end, const std::set<std::uint64_t>& omitted) {
  std::vector<Draw> draws;
  std::string expected;
  for (std::uint64_t name = first; name < end; ++name) {
    // A case that runs too long is drawn again.
    Draw draw = {name, name};
    for (Dice dice(omitted);; draw.seed += std::uint64_t{1} << 48U) {
      const std::optional<std::string> output = interpret(program_of(dice, {draw}), kStepLimit);
      expected += output.value_or("");
      if (output) break;
    }
    draws.push_back(draw);
  }
  Dice dice(omitted);
  const machine::Program program = program_of(dice, draws);
  fmt::output_file("cases.mir").print("{}", machine::print_mir(program));
  fmt::output_file("cases.ok").print("{}", expected);
  fmt::output_file("cases.parts").print("{}\n", fmt::join(dice.parts(), "\n"));
}

}  // namespace
}  // namespace kiloton::fuzz

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: random_mir FIRST END [PART...]");
  std::set<std::uint64_t> omitted;
  for (int i = 3; i < argc; ++i) omitted.insert(std::stoull(argv[i]));
  kiloton::fuzz::write_cases(std::stoull(argv[1]), std::stoull(argv[2]), omitted);
} catch (const std::exception& error) {
  fmt::print(stderr, "random_mir: {}\n", error.what());
  return 1;
}
