// MLton writes its dump into the current directory, under the name of its input, and it must run in the user's
// directory for source names to come out as they would without us. So its input is a hidden .mlb with a unique name,
// which only refers to the real one. That way builds do not collide, and no file of the user's is overwritten.

#include "driver/front_end.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "driver/error.h"
#include "driver/files.h"
#include "driver/real_globals.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

namespace fs = std::filesystem;

Words mlton_command(const Options& options) {
  const std::string mlton = find_mlton(options);
  if (mlton.empty() && options.program.empty() && !options.unrecognised_flags.empty()) {
    throw Error(fmt::format("unknown flag {}; see kiloton -help", options.unrecognised_flags[0]));
  }
  if (mlton.empty()) {
    const std::string prefix = fs::path(library_directory(options)).parent_path().parent_path();
    throw Error(fmt::format(
        "cannot find MLton, which Kiloton needs for Standard ML. Install MLton 20241230 or later and put `mlton` on "
        "PATH, or name it with -mlton or KILOTON_MLTON. On Debian, this command in Kiloton's source fetches a copy:\n"
        "  {}",
        shell_text({"make", "install-mlton", "PREFIX=" + prefix})));
  }
  Words words = {mlton};
  if (options.mlton_runtime_words.empty()) {
    // Collecting by generations from the start spares MLton most of its page faults.
    append(words, {"@MLton", "copy-generational-ratio", "100", "--"});
  }
  append(words, options.mlton_runtime_words);
  append(words, options.mlton_flags);
  return words;
}

void run_mlton(const Build& build, const Command& command) {
  if (const int status = build.run(command)) throw FrontEndFailure(status);
}

std::string ask_mlton_for_path_map(const Build& build) {
  Command command{.words = mlton_command(build.options), .output_file = build.scratch("path-map")};
  append(command.words, {"-show", "path-map"});
  run_mlton(build, command);
  return read_file(command.output_file);
}

std::string sml_string(std::string_view text) {
  std::string quoted = "\"";
  for (unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03}", c);
  }
  return quoted + '"';
}

/// What MLton itself makes of a file on its command line.
std::string wrapper_text(const std::string& file) {
  if (file.ends_with(".mlb")) return sml_string(file) + "\n";
  return fmt::format("local $(SML_LIB)/basis/default.mlb in {} end\n", sml_string(file));
}

}  // namespace

std::string find_mlton(const Options& options) {
  const char* variable = std::getenv("KILOTON_MLTON");
  std::string file = !options.mlton.empty() ? options.mlton : variable ? variable : "";
  for (const char* copy : {"fast-mlton", "mlton"}) {
    const std::string fetched = fmt::format("{}/{}/usr/bin/mlton", library_directory(options), copy);
    if (file.empty() && access(fetched.c_str(), X_OK) == 0) file = fetched;
  }
  if (file.empty()) file = find_on_path("mlton");
  return file.find('/') == file.npos ? file : fs::absolute(file).string();
}

void leave_to_mlton(const Build& build) {
  const Options& options = build.options;
  Words words = mlton_command(options);
  if (options.stop <= Stop::TypeCheck) append(words, {"-stop", options.stop == Stop::Files ? "f" : "tc"});
  if (options.keep_machine) append(words, {"-keep", "machine"});
  if (options.keep_dot) append(words, {"-keep", "dot"});
  if (!options.export_header.empty()) append(words, {"-export-header", options.export_header});
  if (!options.program.empty()) {
    append(words, {"-libname", library_name(options)});
    // Should -stop-pass name no pass, MLton's own back end must not run in place of ours.
    if (options.stop > Stop::TypeCheck) append(words, {"-stop-pass", "machineSimplify"});
    words.push_back(options.program);
  }
  run_mlton(build, {words});
}

void check_mlton_flags(const Build& build) {
  const Options& options = build.options;
  if (options.unrecognised_flags.empty()) return;
  if (find_mlton(options).empty() || options.program.ends_with(".mir")) {
    throw Error(fmt::format("unknown flag {}; see kiloton -help", options.unrecognised_flags[0]));
  }
  ask_mlton_for_path_map(build);
}

machine::StateLayout mlton_state_layout(const Build& build) {
  constexpr std::string_view kVariable = "LIB_MLTON_DIR ";
  for (const std::string& line : split(ask_mlton_for_path_map(build), "\n")) {
    if (!line.starts_with(kVariable)) continue;
    const std::string library = line.substr(kVariable.size());
    try {
      return machine::StateLayout(read_file(fmt::format("{}/targets/{}/constants", library, build.options.target)));
    } catch (const machine::Error& error) {
      run_mlton(build, {.words = {find_mlton(build.options)}, .output_file = build.scratch("version")});
      const std::string version = read_file(build.scratch("version"));
      throw machine::Error(
          error, fmt::format("this is {}, and Kiloton needs 20241230 or later", version.substr(0, version.find('\n'))));
    }
  }
  throw Error(fmt::format("{} is not MLton: it knows no LIB_MLTON_DIR", find_mlton(build.options)));
}

FrontEnd::FrontEnd(const Build& build)
    : build_(build),
      directory_(access(".", W_OK) == 0 ? "." : build.scratch("")),
      wrapper_(Temporary::file(directory_, ".mlb")),
      written_(Temporary::namesakes(wrapper_)) {
  const Options& options = build.options;
  const Build::Phase phase(build, "front end");
  write_file(wrapper_.path(),
             wrapper_text(directory_ == "." ? options.program : fs::absolute(options.program).string()));
  // Source names may hold commas, so only a narrow layout, with one on each line, tells them apart.
  const char* width = options.has_source_names || options.debug ? "80" : "1000000000";
  run({"-keep", "machine", "-stop-pass", "machineSimplify", "-show-types", "true", "-layout-width", width,
       "-export-header", header()});
}

std::string FrontEnd::dump() const { return fs::path(wrapper_.path()).replace_extension(".machine"); }

void FrontEnd::run(const Words& last_flags) const {
  const Options& options = build_.options;
  Command command{.words = mlton_command(options), .directory = directory_};
  append(command.words, {"-libname", library_name(options)});
  if (target_architecture(options) != "amd64") append(command.words, {"-codegen", "c", "-chunkify", "func"});
  if (options.debug && !options.has_source_names) {
    // This makes source maps, and no code to profile with.
    append(command.words, {"-profile", "call", "-profile-branch", "true", "-profile-val", "true"});
  }
  if (options.keep_dot && options.mlton_keeps) append(command.words, {"-keep", "dot"});
  append(command.words, last_flags);
  command.words.push_back(fs::path(wrapper_.path()).filename());
  const int status = build_.run(command);
  if (options.mlton_keeps) deliver_kept_files();
  if (status != 0) throw FrontEndFailure(status);
}

void FrontEnd::deliver_kept_files() const {
  const std::string prefix = fs::path(wrapper_.path()).stem();
  for (const fs::path& file : fs::directory_iterator(directory_)) {
    const std::string name = file.filename();
    if (!name.starts_with(prefix) || file == wrapper_.path() || file == dump()) continue;
    build_.deliver(file, fs::path(build_.options.program).stem().string() + name.substr(prefix.size()));
  }
}

void FrontEnd::recover_real_globals(machine::Program& program) const {
  const std::vector<machine::GlobalId> unknown = machine::unknown_real_globals(program);
  if (unknown.empty()) return;
  const Build::Phase phase(build_, "front end again, for real globals");
  const std::string directory = build_.scratch("generated");
  fs::create_directory(directory);
  run({"-stop", "g", "-output", directory + "/program", "-export-header", header()});

  std::vector<std::uint64_t> singles;
  std::vector<std::uint64_t> doubles;
  for (const fs::path& file : fs::directory_iterator(directory)) {
    if (file.extension() != ".c") continue;
    const std::string text = read_file(file);
    if (singles.empty()) singles = read_real_globals(text, 32);
    if (doubles.empty()) doubles = read_real_globals(text, 64);
  }
  for (machine::GlobalId id : unknown) {
    const machine::Global& global = program.globals[id];
    const std::vector<std::uint64_t>& values = global.type == machine::kReal32 ? singles : doubles;
    if (global.index >= values.size()) throw Error(fmt::format("MLton's C gives no value for {}", global.name));
    machine::set_real_global(program, id, values[global.index]);
  }
}

}  // namespace kiloton::driver
