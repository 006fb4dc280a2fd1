#include "driver/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

#include "driver/error.h"
#include "driver/text.h"

namespace kiloton::driver {
namespace {

/// One use of a flag.
struct Use {
  std::string_view flag;
  std::string_view syntax;
  std::span<const std::string> values;
  Options& options;

  const std::string& value() const { return values.back(); }

  [[noreturn]] void reject(std::string_view wanted) const {
    throw Error(fmt::format("{} takes {}, not '{}'", flag, wanted, value()));
  }

  template <typename T>
  T choice(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    for (const auto& [name, meaning] : choices) {
      if (name == value()) return meaning;
    }
    reject(syntax);
  }

  bool boolean() const { return choice<bool>({{"true", true}, {"false", false}}); }

  unsigned number(unsigned least = 0) const {
    unsigned number = 0;
    const char* end = value().data() + value().size();
    const auto result = std::from_chars(value().data(), end, number);
    if (result.ec != std::errc() || result.ptr != end || number < least) {
      reject(fmt::format("a whole number from {} up", least));
    }
    return number;
  }

  const std::string& name() const {
    if (value().empty()) reject("a name");
    return value();
  }

  void pass_to_mlton() const {
    options.mlton_flags.emplace_back(flag);
    append(options.mlton_flags, values);
  }
};

void set_codegen(const Use& use) {
  use.options.codegen = use.choice<Codegen>(
      {{"native", Codegen::Amd64}, {"amd64", Codegen::Amd64}, {"c", Codegen::C}, {"llvm", Codegen::Default}});
}

void set_cpu(const Use& use) {
#ifdef __x86_64__
  const bool host_has_v3 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
#else
  const bool host_has_v3 = false;
#endif
  use.options.has_v3 = use.choice<bool>({{"x86-64", false}, {"x86-64-v3", true}, {"native", host_has_v3}});
}

void set_format(const Use& use) {
  use.options.format = use.choice<Format>({{"executable", Format::Executable},
                                           {"archive", Format::Archive},
                                           {"libarchive", Format::LibArchive},
                                           {"library", Format::Library}});
}

void set_pi_style(const Use& use) {
  use.options.pi_style = use.choice<PiStyle>(
      {{"default", PiStyle::Default}, {"npi", PiStyle::None}, {"pic", PiStyle::Pic}, {"pie", PiStyle::Pie}});
}

void set_stop(const Use& use) {
  use.options.stop = use.choice<Stop>({{"f", Stop::Files},
                                       {"tc", Stop::TypeCheck},
                                       {"machine", Stop::Machine},
                                       {"mir", Stop::Mir},
                                       {"g", Stop::Generated},
                                       {"o", Stop::Objects}});
}

void set_profile(const Use& use) {
  use.options.profile_kind = use.choice<std::uint64_t>({{"no", KT_PROFILE_NONE},
                                                        {"alloc", KT_PROFILE_ALLOC},
                                                        {"count", KT_PROFILE_COUNT},
                                                        {"time", KT_PROFILE_TIME},
                                                        {"call", KT_PROFILE_NONE},
                                                        {"drop", KT_PROFILE_NONE}});
  if (use.value() != "no") use.options.has_source_names = true;
}

void set_constant(const Use& use) {
  if (split(use.value()) == Words{"Exn.keepHistory", "true"}) use.options.has_source_names = true;
}

void set_cc(const Use& use) {
  use.options.cc = split(use.value());
  if (use.options.cc.empty()) use.reject("a command");
}

void keep(const Use& use) {
  for (std::string_view language : {"ast", "core-ml", "xml", "sxml", "ssa", "ssa2", "rssa"}) {
    if (use.value() != language) continue;
    use.options.mlton_keeps = true;
    use.pass_to_mlton();
    return;
  }
  use.options.*use.choice<bool Options::*>({{"g", &Options::keep_generated},
                                            {"o", &Options::keep_objects},
                                            {"machine", &Options::keep_machine},
                                            {"dot", &Options::keep_dot}}) = true;
}

void keep_pass(const Use& use) {
  use.options.passes.kept_passes.push_back(use.value());
  use.options.mlton_keeps = true;
}

void disable_pass(const Use& use) { use.options.passes.disabled_passes.push_back(use.value()); }

/// Serves -cc-opt, -cc-opt-quote, -target-cc-opt and -target-cc-opt-quote, and the like for the other tools.
template <std::vector<ToolOption> Options::*kList>
void add_tool_option(const Use& use) {
  const std::string only_for = use.values.size() == 2 ? lowercase(use.values[0]) : "";
  for (const std::string& word : use.flag.ends_with("-quote") ? Words{use.value()} : split(use.value())) {
    (use.options.*kList).push_back({word, only_for});
  }
}

/// The front end may run in another directory, so it gets absolute paths.
void pass_path_to_mlton(const Use& use) {
  append(use.options.mlton_flags, Words{std::string(use.flag), std::filesystem::absolute(use.name())});
}

template <std::string Options::*kField>
void set_name(const Use& use) {
  use.options.*kField = use.name();
}

template <bool Options::*kField>
void set_boolean(const Use& use) {
  use.options.*kField = use.boolean();
}

template <bool Options::*kField>
void turn_on(const Use& use) {
  use.options.*kField = true;
}

void ignore(const Use&) {}

enum Audience : std::uint8_t { kOurs, kShared };  // whether MLton gets the flag too

struct Flag {
  std::string_view name;
  std::string_view syntax;
  Audience audience;
  void (*apply)(const Use&);
  std::string_view help = {};  // empty for a flag that -help leaves to the manual
};

constexpr auto kCcOption = add_tool_option<&Options::cc_options>;
constexpr auto kAsOption = add_tool_option<&Options::as_options>;
constexpr auto kLinkOption = add_tool_option<&Options::link_options>;

// clang-format off
constexpr Flag kFlags[] = {
    {"-output", "FILE", kOurs, set_name<&Options::output>, "name the output"},
    {"-codegen", "native|amd64|c", kOurs, set_codegen, "choose the emitter"},
    {"-format", "executable|archive|libarchive|library", kShared, set_format, "choose what to make"},
    {"-libname", "NAME", kOurs, set_name<&Options::library_name>, "name a library's _open and _close"},
    {"-emit-main", "true|false", kOurs, set_boolean<&Options::emit_main>, "define main"},
    {"-export-header", "FILE", kOurs, set_name<&Options::export_header>, "write a C header for the exports"},
    {"-exports-from", "FILE", kOurs, set_name<&Options::exports_from>, "read that header, for a saved dump"},
    {"-runtime", "WORDS", kOurs, [](const Use& use) { append(use.options.runtime_words, split(use.value())); },
     "build in @MLton options"},
    {"-profile", "no|alloc|count|time", kShared, set_profile, "profile for mlprof"},
    {"-profile-stack", "false|true", kShared, set_boolean<&Options::profile_stack>, "count callers too"},
    {"-target", "TRIPLE", kShared, set_name<&Options::target>, "cross-compile"},
    {"-mlton", "FILE", kOurs, set_name<&Options::mlton>, "use this MLton as the front end"},
    {"-j", "N", kOurs, [](const Use& use) { use.options.jobs = use.number(1); }, "use at most N processors"},

    {"-cc", "COMMAND", kOurs, set_cc, "compile, assemble and link with this"},
    {"-cc-opt", "WORDS", kOurs, kCcOption, "pass options to the C compiler"},
    {"-as-opt", "WORDS", kOurs, kAsOption, "pass options to the assembler"},
    {"-link-opt", "WORDS", kOurs, kLinkOption, "pass options to the linker"},
    {"-pi-style", "default|npi|pic|pie", kOurs, set_pi_style, "choose position independence"},
    {"-debug", "false|true", kOurs, set_boolean<&Options::debug>, "add source lines for debuggers"},

    {"-cpu", "x86-64|x86-64-v3|native", kOurs, set_cpu, "the oldest processor that must run the program"},
    {"-feedback-to", "FILE", kOurs, set_name<&Options::feedback_to>, "make the program add branch counts to a file"},
    {"-feedback-from", "FILE", kOurs, set_name<&Options::feedback_from>, "optimise by those counts"},

    {"-stop", "f|tc|machine|mir|g|o", kOurs, set_stop, "stop early"},
    {"-keep", "machine|dot|g|o", kOurs, keep, "keep intermediate files"},
    {"-verbose", "0|1|2|3", kShared,
     [](const Use& use) { use.options.verbosity = use.choice<unsigned>({{"0", 0}, {"1", 1}, {"2", 2}, {"3", 3}}); },
     "show commands and the time of each phase"},
    {"-type-check", "false|true", kShared, [](const Use& use) { use.options.passes.verify = use.boolean(); },
     "verify the program after every pass"},
    {"-optimize", "true|false", kOurs, [](const Use& use) { use.options.passes.optimize = use.boolean(); },
     "run Kiloton's optional passes"},
    {"-disable-pass", "REGEX", kShared, disable_pass, "skip the passes so named"},
    {"-keep-pass", "REGEX", kShared, keep_pass, "save the program around them"},
    {"-pass-limit", "N", kOurs, [](const Use& use) { use.options.passes.pass_limit = use.number(); },
     "run optional passes among the first N only"},
    {"-function-limit", "N", kOurs, [](const Use& use) { use.options.passes.function_limit = use.number(); },
     "optimise the first N functions only"},

    {"-cc-opt-quote", "WORD", kOurs, kCcOption},
    {"-as-opt-quote", "WORD", kOurs, kAsOption},
    {"-link-opt-quote", "WORD", kOurs, kLinkOption},
    {"-target-cc-opt", "TARGET WORDS", kOurs, kCcOption},
    {"-target-as-opt", "TARGET WORDS", kOurs, kAsOption},
    {"-target-link-opt", "TARGET WORDS", kOurs, kLinkOption},
    {"-target-cc-opt-quote", "TARGET WORD", kOurs, kCcOption},
    {"-target-as-opt-quote", "TARGET WORD", kOurs, kAsOption},
    {"-target-link-opt-quote", "TARGET WORD", kOurs, kLinkOption},
    {"-gmp-link-opt", "WORD", kOurs, set_name<&Options::gmp_link_option>},
    {"-math-link-opt", "WORD", kOurs, set_name<&Options::math_link_option>},
    {"-align", "4|8", kShared,
     [](const Use& use) { use.options.alignment = use.choice<std::uint32_t>({{"4", 4}, {"8", 8}}); }},
    {"-const", "'NAME VALUE'", kShared, set_constant},
    {"-drop-pass", "REGEX", kShared, disable_pass},
    {"-diag-pass", "REGEX", kShared, turn_on<&Options::mlton_keeps>},
    {"-prof-pass", "REGEX", kShared, turn_on<&Options::mlton_keeps>},
    {"-stop-pass", "REGEX", kShared, turn_on<&Options::mlton_only>},
    {"-show", "anns|path-map", kShared, turn_on<&Options::mlton_only>},
    {"-mlb-path-map", "FILE", kOurs, pass_path_to_mlton},
    {"-show-basis", "FILE", kOurs, pass_path_to_mlton},
    {"-show-def-use", "FILE", kOurs, pass_path_to_mlton},
    {"-default-ann", "ANNOTATION", kShared, ignore},
    {"-default-type", "TYPE", kShared, ignore},
    {"-c-piece-weight", "N", kOurs, [](const Use& use) { use.options.c_piece_weight = use.number(1); }},
    {"-shelf-reach", "N", kOurs, [](const Use& use) { use.options.shelf_reach = use.number(); }},
    {"-chunkify", "STRATEGY", kOurs, ignore},
    {"-debug-runtime", "false|true", kOurs, [](const Use& use) { use.boolean(); }},
};
// clang-format on

void add_input(Options& options, const std::string& file) {
  if (input_kind(file) == InputKind::Linked) {
    options.linked_files.push_back(file);
  } else if (options.program.empty()) {
    options.program = file;
  } else {
    throw Error(fmt::format("{} and {} are two programs; list the files of one in a .mlb", options.program, file));
  }
}

/// Applies the flag that `rest` begins with, and returns how many words it took.
std::size_t apply_flag(Options& options, std::span<const std::string> rest) {
  const std::string& name = rest.front();
  const Flag* flag = std::ranges::find(kFlags, name, &Flag::name);
  // Every flag of MLton's takes one value, but for these, which take a target first.
  const std::size_t count = name.starts_with("-target-") ? 2 : 1;
  if (flag == std::end(kFlags)) {
    if (name.starts_with("--") || (rest.size() > 1 && std::ranges::count(kFlags, rest[1], &Flag::name) != 0)) {
      throw Error(fmt::format("unknown flag {}, or one without its value; see kiloton -help", name));
    }
    const std::size_t taken = std::min(1 + count, rest.size());
    options.unrecognised_flags.push_back(name);
    append(options.mlton_flags, rest.first(taken));
    return taken;
  }
  if (rest.size() <= count) throw Error(fmt::format("{} needs a value: {}", name, flag->syntax));
  const Use use{name, flag->syntax, rest.subspan(1, count), options};
  flag->apply(use);
  if (flag->audience == kShared) use.pass_to_mlton();
  return 1 + count;
}

}  // namespace

CommandLine parse_command_line(const Words& arguments) {
  CommandLine line;
  auto word = arguments.begin();
  if (!arguments.empty() && *word == "@MLton") {
    word = std::find(word, arguments.end(), "--");
    if (word == arguments.end()) throw Error("@MLton needs a closing --");
    line.options.mlton_runtime_words.assign(arguments.begin(), ++word);
  }
  while (word != arguments.end()) {
    if (*word == "-help" || *word == "--help" || *word == "-h") return {CommandLine::Request::Help, {}};
    if (*word == "-version" || *word == "--version") return {CommandLine::Request::Version, {}};
    if (word->starts_with("-j") && word->size() > 2 && std::isdigit(static_cast<unsigned char>((*word)[2]))) {
      apply_flag(line.options, Words{"-j", word++->substr(2)});
    } else if (word->starts_with('-')) {
      word += apply_flag(line.options, {word, arguments.end()});
    } else {
      add_input(line.options, *word++);
    }
  }
  return line;
}

std::string help_text() {
  constexpr std::size_t kColumn = 34;
  std::string text =
      "usage: kiloton [FLAG ...] PROGRAM.{sml,mlb,machine,mir} [FILE.{c,s,S,o} ...]\n\n"
      "Compiles Standard ML or Machine IR to an executable or a library.\n\n";
  for (const Flag& flag : kFlags) {
    if (flag.help.empty()) continue;
    const std::string usage = fmt::format("  {} {}", flag.name, flag.syntax);
    text += usage.size() < kColumn ? fmt::format("{:{}}", usage, kColumn) : usage + "\n" + std::string(kColumn, ' ');
    text += fmt::format("{}\n", flag.help);
  }
  return text +
         "  -help, -version\n\nMLton's other flags, such as -default-ann and -mlb-path-var, work as they do there.\n";
}

}  // namespace kiloton::driver
