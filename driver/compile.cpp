#include "driver/compile.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "abi/feedback.h"
#include "driver/back_end.h"
#include "driver/build.h"
#include "driver/exports.h"
#include "driver/files.h"
#include "driver/front_end.h"
#include "driver/toolchain.h"
#include "machine/check.h"
#include "machine/print.h"
#include "machine/read.h"

namespace kiloton::driver {
namespace {

namespace fs = std::filesystem;

struct CheckedProgram {
  machine::Program program;
  std::uint64_t hash = 0;
  std::string exports = {};  // C
};

bool starts_with_counts(const std::string& file) {
  std::uint64_t mark = 0;
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&mark), sizeof mark);
  return mark == KT_FEEDBACK_MARK;
}

/// Finds now what would otherwise spoil a build at its end.
void check_request(const Build& build) {
  const Options& options = build.options;
  uses_native_codegen(options);
  for (const std::string& file : options.linked_files) require_readable(file);
  if (!options.export_header.empty()) build.require_output(options.export_header);
  if (fs::is_regular_file(options.feedback_to) && !fs::is_empty(options.feedback_to) &&
      !starts_with_counts(options.feedback_to))
    throw Error(fmt::format("{} holds something other than branch counts, so none can be added", options.feedback_to));
  if (options.format != Format::Executable) define_library_entries(library_name(options));
  if (options.stop >= Stop::Generated) runtime_archive(options);
  if (options.stop == Stop::Machine) build.require_output(output_file(options, ".machine"));
  if (options.stop == Stop::Mir) build.require_output(output_file(options, ".mir"));
  if (options.stop == Stop::Never) build.require_output(product_file(options));
}

void check(const Build& build, const machine::Program& program) {
  const Build::Phase phase(build, "check");
  machine::check(program);
}

template <typename Reader>
CheckedProgram read(const Build& build, const std::string& file, Reader reader) {
  const Build::Phase phase(build, "read");
  if (!fs::is_regular_file(file)) throw Error(fmt::format("{} is not a regular file", file));
  return {reader(machine::Source{file}), hash_file(file)};
}

CheckedProgram read_dump(const Build& build, const std::string& file, const machine::StateLayout& state) {
  return read(build, file, [&](const machine::Source& source) {
    return machine::read_dump(source, {.state = state, .alignment = build.options.alignment});
  });
}

void deliver_front_end_files(const Build& build, const FrontEnd& front_end) {
  const Options& options = build.options;
  if (!options.export_header.empty()) {
    build.deliver(front_end.header(), options.export_header);
  } else if (options.format != Format::Executable) {
    build.deliver(front_end.header(), library_name(options) + ".h");
  }
  if (options.keep_machine) build.deliver(front_end.dump(), fs::path(options.program).stem().string() + ".machine");
  if (options.stop == Stop::Machine) build.deliver(front_end.dump(), output_file(options, ".machine"));
}

CheckedProgram load_source(const Build& build) {
  const machine::StateLayout state = mlton_state_layout(build);
  const FrontEnd front_end(build);
  deliver_front_end_files(build, front_end);
  if (build.options.stop == Stop::Machine) return {};
  try {
    CheckedProgram loaded = read_dump(build, front_end.dump(), state);
    front_end.recover_real_globals(loaded.program);
    check(build, loaded.program);
    loaded.exports = define_exports(read_file(front_end.header()), build.options.program);
    return loaded;
  } catch (const machine::Error& error) {
    throw machine::Error(
        error, fmt::format("that is in what MLton made of {}, which -keep machine saves", build.options.program));
  }
}

CheckedProgram load_saved_dump(const Build& build) {
  const Options& options = build.options;
  const bool is_amd64 = target_architecture(options) == "amd64";
  CheckedProgram loaded =
      read_dump(build, options.program, is_amd64 ? machine::StateLayout() : mlton_state_layout(build));
  if (const auto unknown = machine::unknown_real_globals(loaded.program); !unknown.empty()) {
    throw Error(fmt::format("{} lacks the value of the real global {}; compile the Standard ML source instead",
                            options.program, loaded.program.globals[unknown[0]].name));
  }
  check(build, loaded.program);
  return loaded;
}

CheckedProgram load_mir(const Build& build) {
  CheckedProgram loaded = read(build, build.options.program, machine::read_mir);
  check(build, loaded.program);
  return loaded;
}

/// Generated files and objects are numbered after the output, as in prog.0.s.
std::string numbered_file(const Options& options, std::size_t number, std::string_view suffix) {
  return fmt::format("{}.{}{}", output_file(options, ""), number, suffix);
}

std::vector<Unit> write_units(const Build& build, CheckedProgram loaded) {
  const Options& options = build.options;
  std::string interface = std::move(loaded.exports);
  if (!options.exports_from.empty()) interface = define_exports(read_file(options.exports_from), options.exports_from);
  if (options.format != Format::Executable) interface += define_library_entries(library_name(options));

  std::vector<Unit> units;
  const auto add = [&](std::string_view text, std::string_view suffix) {
    std::string file = build.scratch(fmt::format("{}{}", units.size(), suffix));
    if (options.keep_generated || options.stop == Stop::Generated) {
      file = numbered_file(options, units.size(), suffix);
      build.deliver_text(text, file);
    } else {
      write_file(file, text);
    }
    units.push_back({.file = file, .generated = true});
  };
  for (const std::string& text : generate_code(build, std::move(loaded.program), loaded.hash)) {
    add(text, uses_native_codegen(options) ? ".s" : ".c");
  }
  if (!interface.empty()) add(interface, ".c");
  return units;
}

void deliver_objects(const Build& build, const std::vector<Unit>& units, const Words& objects) {
  const fs::path place = fs::path(output_file(build.options, "")).parent_path();
  for (std::size_t i = 0; i < units.size(); ++i) {
    fs::path source = units[i].file;
    if (source.extension() == ".o") continue;
    const bool keeps_name = !units[i].generated && source.parent_path() == place;
    build.deliver(objects[i],
                  keeps_name ? source.replace_extension(".o").string() : numbered_file(build.options, i, ".o"));
  }
}

void assemble_and_link(const Build& build, std::vector<Unit> units) {
  const Options& options = build.options;
  if (options.stop == Stop::Generated) return;
  for (const std::string& file : options.linked_files) units.push_back({file});
  const Words objects = make_objects(build, units);
  if (options.keep_objects || options.stop == Stop::Objects) deliver_objects(build, units, objects);
  if (options.stop == Stop::Never) build.deliver(link(build, objects), product_file(options));
}

void finish(const Build& build, CheckedProgram loaded) {
  if (build.options.stop == Stop::Mir) {
    build.deliver_text(machine::print_mir(loaded.program), output_file(build.options, ".mir"));
  } else if (build.options.stop > Stop::Mir) {
    assemble_and_link(build, write_units(build, std::move(loaded)));
  }
}

}  // namespace

void compile(const Options& options) {
  const Build build(options);
  if (options.program.empty() && options.linked_files.empty()) return leave_to_mlton(build);
  const InputKind kind = options.program.empty() ? InputKind::Linked : input_kind(options.program);
  if (kind != InputKind::Linked) require_readable(options.program);

  if (kind == InputKind::Source) {
    if (options.mlton_only || options.stop <= Stop::TypeCheck) return leave_to_mlton(build);
    if (!options.exports_from.empty()) throw Error("-exports-from is for a program that is not in source form");
    check_request(build);
    return finish(build, load_source(build));
  }
  const bool stop_applies = kind == InputKind::Linked ? options.stop >= Stop::Objects
                                                      : options.stop != Stop::Files && options.stop != Stop::Machine;
  if (options.mlton_only || !stop_applies)
    throw Error("the input is already past the point where the build would stop");
  if (!options.export_header.empty()) throw Error("-export-header needs a .sml or .mlb input");
  check_mlton_flags(build);
  check_request(build);
  if (kind == InputKind::Linked) return assemble_and_link(build, {});
  finish(build, kind == InputKind::Dump ? load_saved_dump(build) : load_mir(build));
}

void compile(machine::Program program, const Options& options) {
  const Build build(options);
  check_request(build);
  check(build, program);
  const std::uint64_t hash = std::hash<std::string>()(machine::print_mir(program));
  finish(build, {std::move(program), hash});
}

}  // namespace kiloton::driver
