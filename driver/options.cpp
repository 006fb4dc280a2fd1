#include "driver/options.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "driver/error.h"

namespace kiloton::driver {

using std::filesystem::path;

unsigned available_jobs() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

InputKind input_kind(const std::string& file) {
  const path suffix = path(file).extension();
  if (suffix == ".sml" || suffix == ".mlb") return InputKind::Source;
  if (suffix == ".machine") return InputKind::Dump;
  if (suffix == ".mir") return InputKind::Mir;
  if (suffix == ".c" || suffix == ".s" || suffix == ".S" || suffix == ".o") return InputKind::Linked;
  throw Error(fmt::format("{}: an input's name must end in .sml, .mlb, .machine, .mir, .c, .s, .S or .o", file));
}

std::string output_file(const Options& options, const std::string& suffix) {
  if (!options.output.empty()) return options.output;
  if (!options.program.empty()) return path(options.program).replace_extension().string() + suffix;
  if (options.linked_files.empty()) throw Error("the output has no name");
  // Generated code is numbered, as in prog.0.c.
  return path(options.linked_files.front()).replace_extension().replace_extension().string() + suffix;
}

std::string product_file(const Options& options) {
  if (options.format == Format::Executable) return output_file(options, "");
  return output_file(options, options.format == Format::Library ? ".so" : ".a");
}

std::string library_name(const Options& options) {
  if (!options.library_name.empty()) return options.library_name;
  std::string name = path(output_file(options, ".so")).stem();
  if (name.starts_with("lib")) name.erase(0, 3);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  return name;
}

std::string library_directory(const Options& options) {
  if (!options.library_directory.empty()) return options.library_directory;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/kiloton";
}

std::string target_architecture(const Options& options) {
  const std::string triple = options.target == "self" ? kHostTriple : options.target;
  if (triple == "x86_64-linux-gnu") return "amd64";
  if (triple == "aarch64-linux-gnu") return "arm64";
  throw Error(fmt::format("cannot compile for {}: the targets are x86_64-linux-gnu and aarch64-linux-gnu", triple));
}

bool uses_native_codegen(const Options& options) {
  const std::string architecture = target_architecture(options);
  if (options.codegen == Codegen::Amd64 && architecture != "amd64") {
    throw Error(fmt::format("there is no native code generator for {}; use -codegen c", architecture));
  }
  return options.codegen != Codegen::C && architecture == "amd64";
}

}  // namespace kiloton::driver
