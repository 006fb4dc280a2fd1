// A libFuzzer target. Any text must either be refused with a machine::Error, or survive printing, reading back and
// every later phase. Text that starts with a parenthesis is a dump, and the rest is .mir.
// With KILOTON_FUZZ_CHECKER set, mutations that a reader refuses are thrown away, so the time goes to the checker.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "codegen-amd64/emit.h"
#include "codegen-c/emit.h"
#include "machine/check.h"
#include "machine/print.h"
#include "machine/read.h"
#include "ssa/lift.h"
#include "ssa/pipeline.h"
#include "ssa/verify.h"

namespace kiloton {
namespace {

machine::Program read(const std::string& text) {
  const machine::Source source{"input", std::make_shared<const std::string>(text)};
  return text.starts_with('(') ? machine::read_dump(source) : machine::read_mir(source);
}

bool is_readable(const std::string& text) {
  try {
    read(text);
    return true;
  } catch (const machine::Error&) {
    return false;
  }
}

machine::Program read_and_check(const std::string& text) {
  machine::Program program = read(text);
  machine::check(program);
  return program;
}

/// A few bytes of text may lawfully ask for a gigabyte of data, which would only slow the search.
bool has_large_data(const machine::Program& program) {
  return std::any_of(program.statics.begin(), program.statics.end(), [&](const machine::StaticObject& object) {
    return object.length * program.object_types[object.type].bytes > 10000;
  });
}

void compile(const machine::Program& program) {
  ssa::Module module = ssa::lift(program);
  ssa::verify(module);
  ssa::PipelineOptions options;
  options.verify = true;
  ssa::run_pipeline(module, options);
  // What is valid in assembly text is for the target to say.
  if (module.inline_asms.empty()) amd64::emit(module, {.verify = true});
  codegen_c::emit(module, {});
}

void try_text(const std::string& text) {
  std::optional<machine::Program> program;
  try {
    program = read_and_check(text);
  } catch (const machine::Error&) {
    return;
  }
  const std::string printed = machine::print_mir(*program);
  if (machine::print_mir(read_and_check(printed)) != printed)
    throw std::logic_error("it prints differently the second time");
  if (!has_large_data(*program)) compile(*program);
}

/// The word or the line around a random place.
std::string_view pick(std::string_view text, bool is_line, std::minstd_rand& random) {
  const auto belongs = [&](unsigned char c) { return is_line ? c != '\n' : std::isalnum(c) != 0 || c == '_'; };
  const auto* const middle = text.begin() + random() % text.size();
  return {std::find_if_not(std::make_reverse_iterator(middle), text.rend(), belongs).base(),
          std::find_if_not(middle, text.end(), belongs)};
}

/// Changed bytes seldom get past the reader. Moving whole words and lines reaches the checker and what follows.
std::string rearranged(const std::string& text, std::minstd_rand& random) {
  const bool is_line = random() % 3 == 0;
  const std::string_view place = pick(text, is_line, random);
  std::string added(pick(text, is_line, random));
  if (is_line) added = random() % 3 == 0 ? "" : added + '\n' + std::string(place);
  return std::string(text).replace(place.data() - text.data(), place.size(), added);
}

}  // namespace
}  // namespace kiloton

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity, unsigned seed) {
  std::minstd_rand random(seed);
  static const bool aims_at_checker = std::getenv("KILOTON_FUZZ_CHECKER") != nullptr;
  const std::string original(data, data + size);
  std::string text;
  for (int tries = aims_at_checker ? 50 : 1; tries > 0; --tries) {
    if (original.empty() || random() % 3 == 0) {
      text = original;
      text.resize(capacity);
      text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, capacity));
    } else {
      text = kiloton::rearranged(original, random);
    }
    if (tries > 1 && kiloton::is_readable(text)) break;
  }
  return text.copy(reinterpret_cast<char*>(data), capacity);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kiloton::try_text({data, data + size});
  return 0;
}
}
