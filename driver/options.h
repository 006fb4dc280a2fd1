#pragma once

// What to build, and how. docs/usage.md describes each option under its flag.

#include <cstdint>
#include <string>
#include <vector>

#include "ssa/pipeline.h"

namespace kiloton::driver {

using Words = std::vector<std::string>;

enum class Codegen : std::uint8_t { Default, Amd64, C };
enum class Format : std::uint8_t { Executable, Archive, LibArchive, Library };
enum class PiStyle : std::uint8_t { Default, None, Pic, Pie };
enum class Stop : std::uint8_t { Files, TypeCheck, Machine, Mir, Generated, Objects, Never };

/// An option for the C compiler, assembler or linker.
struct ToolOption {
  std::string word;
  std::string only_for = {};  // an architecture, a system, or the two joined by a dash; empty means any target
};

/// The processors that this process may use.
unsigned available_jobs();

struct Options {
  std::string program;  // a .sml, .mlb, .machine or .mir file; empty if there is only code to link
  Words linked_files;   // .c, .s, .S and .o
  std::string output;   // empty means: named after the first input
  Stop stop = Stop::Never;
  Format format = Format::Executable;
  std::string library_name;
  bool emit_main = true;
  Words runtime_words;

  std::string mlton;
  Words mlton_runtime_words;  // a leading @MLton ... -- group, whole
  Words mlton_flags;
  Words unrecognised_flags;   // the names of those among mlton_flags that mean nothing to Kiloton
  bool mlton_only = false;    // some flag makes MLton stop before it has a dump
  bool mlton_keeps = false;   // some flag makes it write files named after the input
  std::string export_header;  // to write
  std::string exports_from;   // to read

  std::uint32_t alignment = 0;  // 0 means the target's own
  std::uint64_t profile_kind = KT_PROFILE_NONE;
  bool profile_stack = false;
  bool has_source_names = false;

  Codegen codegen = Codegen::Default;
  std::string target = "self";
  ssa::PipelineOptions passes;  // its jobs and callbacks are set by the driver
  std::size_t shelf_reach = ssa::kShelfReach;
  unsigned c_piece_weight = 0;  // 0 means the C emitter's own
  bool has_v3 = false;          // the program may need x86-64-v3
  std::string feedback_to;      // the file to which the program adds its branch counts
  std::string feedback_from;
  unsigned jobs = available_jobs();

  /// Holds the runtime and its headers. Empty means ../lib/kiloton, from the running executable.
  std::string library_directory;
  Words cc;  // empty means the system's compiler for the target
  std::vector<ToolOption> cc_options;
  std::vector<ToolOption> as_options;
  std::vector<ToolOption> link_options;
  std::string gmp_link_option = "-lgmp";
  std::string math_link_option = "-lm";
  PiStyle pi_style = PiStyle::Default;
  bool debug = false;

  bool keep_machine = false;
  bool keep_dot = false;
  bool keep_generated = false;
  bool keep_objects = false;
  unsigned verbosity = 0;
};

enum class InputKind : std::uint8_t { Source, Dump, Mir, Linked };

/// By the suffix. Throws Error for one that Kiloton does not take.
InputKind input_kind(const std::string& file);

// What follows from the options.

/// The -output file, or else the first input with `suffix` in place of its own.
std::string output_file(const Options& options, const std::string& suffix);
/// The executable, archive or library.
std::string product_file(const Options& options);
/// The NAME of NAME_open and NAME_close.
std::string library_name(const Options& options);
std::string library_directory(const Options& options);
#if defined(__x86_64__)
inline constexpr const char* kHostTriple = "x86_64-linux-gnu";
#elif defined(__aarch64__)
inline constexpr const char* kHostTriple = "aarch64-linux-gnu";
#else
inline constexpr const char* kHostTriple = "this machine";
#endif
/// "amd64" or "arm64", as MLton calls them.
std::string target_architecture(const Options& options);
bool uses_native_codegen(const Options& options);

}  // namespace kiloton::driver
