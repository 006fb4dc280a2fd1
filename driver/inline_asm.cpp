#include "driver/inline_asm.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <cctype>

namespace kiloton::driver {

namespace {

/// Text for between double quotes, with nothing that an assembly template or a C compiler gives a meaning.
std::string in_octal(std::string_view path) {
  std::string text;
  for (const unsigned char c : path)
    text += std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  return text;
}

}  // namespace

AsmPlaces::AsmPlaces(const machine::Program& program)
    : source_(program.source), positions_(program.inline_asms.size()) {
  for (const machine::Statement& statement : program.statement_pool) {
    if (statement.kind == machine::Statement::Kind::Asm) positions_[statement.id] = statement.position;
  }
}

void AsmPlaces::mark_lines(ssa::Module& module) const {
  const std::string file = in_octal(source_.path);
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    if (positions_[i].line == 0) continue;
    const std::string marker = fmt::format("\n# {} \"{}\" 1\n", positions_[i].line, file);
    std::string& text = module.inline_asms[i].text;
    text = marker + boost::replace_all_copy(text, "\n", marker) + "\n# 0 \"\" 2";
  }
}

void AsmPlaces::report(const ssa::BadInlineAsm& error) const {
  throw machine::Error(source_, positions_.at(error.index), error.what());
}

}  // namespace kiloton::driver
