#include "driver/toolchain.h"

#include <fmt/core.h>

#include <atomic>
#include <filesystem>

#include "codegen-c/emit.h"
#include "driver/error.h"
#include "driver/text.h"
#include "ssa/parallel.h"

namespace kiloton::driver {
namespace {

namespace fs = std::filesystem;

std::string runtime_directory(const Options& options) {
  const bool is_host = options.target == "self" || options.target == kHostTriple;
  return library_directory(options) + (is_host ? "" : "/targets/" + options.target);
}

std::string target_tool(const Options& options, const std::string& name) {
  return options.target == "self" ? name : options.target + "-" + name;
}

/// If Kiloton was built with sanitizers then so was its runtime, which cannot be linked without them.
Words cc(const Options& options) {
  Words words = options.cc.empty() ? Words{options.target == "self" ? "cc" : target_tool(options, "gcc")} : options.cc;
  append(words, split(KILOTON_SANITIZERS));
  return words;
}

void add_options(Words& words, const std::vector<ToolOption>& chosen, const Options& options) {
  const std::string architecture = target_architecture(options);
  for (const auto& [word, only_for] : chosen) {
    if (only_for.empty() || only_for == "linux" || only_for == architecture || only_for == architecture + "-linux") {
      words.push_back(word);
    }
  }
}

/// Tools take a word that begins with @ for a file of further arguments.
std::string as_operand(const std::string& file) { return file.starts_with('@') ? "./" + file : file; }

PiStyle pi_style(const Options& options) {
  const bool is_shared = options.format == Format::Library || options.format == Format::LibArchive;
  return options.pi_style == PiStyle::Default && is_shared ? PiStyle::Pic : options.pi_style;
}

void add_c_flags(Words& words, const Unit& unit, const Options& options) {
  if (unit.generated) {
    append(words, codegen_c::compiler_flags());
    if (options.has_v3) words.emplace_back("-march=x86-64-v3");
  } else {
    // What C written for MLton may count on.
    append(words, {"-std=gnu11", "-fno-common", "-O1", "-fno-strict-aliasing", "-foptimize-sibling-calls", "-w"});
    words.push_back("-I" + library_directory(options) + "/include");
    if (options.format != Format::Executable) words.push_back("-DLIBNAME=" + library_name(options));
    if (options.debug) words.emplace_back("-DASSERT=1");
  }
  if (options.debug) words.emplace_back("-g");
  if (pi_style(options) == PiStyle::None) append(words, {"-fno-pic", "-fno-pie"});
  if (pi_style(options) == PiStyle::Pic) words.emplace_back("-fPIC");
  if (pi_style(options) == PiStyle::Pie) words.emplace_back("-fPIE");
  add_options(words, options.cc_options, options);
}

void run_tool(const Build& build, const Words& words) {
  if (const int status = build.run({words})) {
    throw Error(fmt::format("this command failed with status {}: {}", status, shell_text(words)));
  }
}

void make_object(const Build& build, const Unit& unit, const std::string& object) {
  const Options& options = build.options;
  Words words = cc(options);
  if (unit.file.ends_with(".c")) {
    add_c_flags(words, unit, options);
  } else {
    if (options.debug) words.emplace_back("-g");
    add_options(words, options.as_options, options);
  }
  append(words, {"-c", "-o", object, as_operand(unit.file)});
  run_tool(build, words);
}

/// Joins everything into one object and makes its hidden symbols local, so that each archive has a runtime of its own.
void link_archive(const Build& build, const Words& objects, const std::string& product) {
  const Options& options = build.options;
  const std::string whole = build.scratch("program.o");
  Words words = cc(options);
  append(words, {"-r", "-nostdlib", "-Wl,--force-group-allocation", "-o", whole});
  append(words, objects);
  words.push_back(runtime_archive(options));
  run_tool(build, words);
  run_tool(build, {target_tool(options, "objcopy"), "--localize-hidden", "--localize-symbol=MLton_main", whole});
  run_tool(build, {target_tool(options, "ar"), "rcsD", product, whole});
}

void link_image(const Build& build, const Words& objects, const std::string& product) {
  const Options& options = build.options;
  Words words = cc(options);
  if (options.format == Format::Library) {
    append(words, {"-shared", "-Wl,--exclude-libs,libkiloton-runtime.a"});
  } else if (options.pi_style != PiStyle::Default) {
    words.emplace_back(options.pi_style == PiStyle::Pie ? "-pie" : "-no-pie");
  }
  append(words, {"-Wl,--gc-sections,--build-id,-z,noexecstack", "-o", product});
  append(words, objects);
  if (options.format == Format::Executable && options.emit_main) {
    words.push_back(runtime_directory(options) + "/libkiloton-main.a");
  }
  words.push_back(runtime_archive(options));
  add_options(words, options.link_options, options);
  if (options.target != "self") words.push_back("-L" + runtime_directory(options));  // for the target's GMP
  append(words, {"-Wl,--as-needed", options.gmp_link_option, options.math_link_option});
  run_tool(build, words);
}

}  // namespace

std::string runtime_archive(const Options& options) {
  std::string file = runtime_directory(options) + "/libkiloton-runtime.a";
  if (fs::exists(file)) return file;
  const std::string advice = options.target == "self" ? "" : "; `make cross` in Kiloton's source builds it";
  throw Error(fmt::format("cannot find the runtime, {}{}", file, advice));
}

Words make_objects(const Build& build, const std::vector<Unit>& units) {
  const Build::Phase phase(build, "compile and assemble");
  Words objects(units.size());
  std::atomic<bool> failed = false;
  ssa::parallel_for(units.size(), build.options.jobs, [&](std::size_t i) {
    if (units[i].file.ends_with(".o")) {
      objects[i] = as_operand(units[i].file);
    } else if (!failed) {
      objects[i] = build.scratch(fmt::format("{}.o", i));
      try {
        make_object(build, units[i], objects[i]);
      } catch (const Error&) {
        failed = true;
        throw;
      }
    }
  });
  return objects;
}

std::string link(const Build& build, const Words& objects) {
  const Build::Phase phase(build, "link");
  const Format format = build.options.format;
  std::string product = build.scratch("product");
  (format == Format::Archive || format == Format::LibArchive ? link_archive : link_image)(build, objects, product);
  return product;
}

}  // namespace kiloton::driver
