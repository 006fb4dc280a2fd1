#include "codegen-amd64/unit.h"

#include <utility>

namespace kiloton::amd64 {

std::string sites_label(std::size_t unit, bool is_end) {
  return fmt::format("kt.sites{}.{}", is_end ? "_end" : "", unit);
}

Unit::Unit(const Program& program) : program(program), text("\t.text\n") {
  const auto& files = program.module.source_lines.files;
  for (std::size_t i = 0; i < files.size(); ++i) put(text, "\t.file {} \"{}\"\n", i + 1, ssa::escaped(files[i]));
}

std::string Unit::symbol(ssa::SymbolId id, std::int64_t offset) {
  const ssa::Symbol& symbol = program.module.symbols[id];
  if (symbol.linkage == ssa::Linkage::Hidden) hidden_.insert(id);
  return offset == 0 ? linker_name(symbol) : fmt::format("{}{:+}", linker_name(symbol), offset);
}

std::string Unit::pooled(const std::string& expression) {
  return fmt::format(".Lconstant{}(%rip)", pool_.try_emplace(expression, pool_.size()).first->second);
}

std::string Unit::stub(const std::string& body) {
  return fmt::format(".Lsuspend{}", stubs_.try_emplace(body, stubs_.size()).first->second);
}

void Unit::add_site(const native::FrameLayout& layout) {
  put(text, ".Ls{}:\n", sites_.size());
  sites_.push_back(layouts_.try_emplace(layout, layouts_.size()).first->second);
}

void Unit::attribute(ssa::Origin origin) {
  const auto& lines = program.module.source_lines.lines;
  if (lines.empty() || std::exchange(origin_, origin) == origin) return;
  put(text, "\t.loc {} {}\n", lines[origin].file + 1, lines[origin].number);
}

void Unit::remark(std::string_view comment) {
  text.pop_back();
  put(text, "\t# {}\n", comment);
}

void Unit::define_label(std::string_view label) { put(text, "\t.globl {0}\n\t.hidden {0}\n{0}:\n", label); }

void Unit::begin_function(std::string_view label) {
  put(text, "\n\t.type {}, @function\n\t.p2align 4\n", label);
  define_label(label);
  text += "\t.cfi_startproc\n";
  origin_ = ssa::kNone;
}

void Unit::end_function(std::string_view label) { put(text, "\t.cfi_endproc\n\t.size {0}, .-{0}\n", label); }

/// They have a section of their own, so that the last function's source line does not extend over them.
void Unit::write_stubs() {
  if (stubs_.empty()) return;
  put(text, "\n\t.section .text.stubs,\"ax\"\n\t.type {0}, @function\n\t.p2align 4\n{0}:\n", KT_STACK_SWITCH_SYMBOL);
  for (const auto& [body, number] : stubs_) {
    put(text, "\t.p2align 4\n{}:\n\t.cfi_startproc\n{}\t.cfi_endproc\n", stub(body), body);
  }
  put(text, "\t.size {0}, .-{0}\n", KT_STACK_SWITCH_SYMBOL);
}

std::string Unit::finish(std::size_t index) {
  write_stubs();
  put(text, "\n\t.section .rodata\n\t.p2align 2\n{}", tables);
  define_label(sites_label(index, false));
  for (std::size_t site = 0; site < sites_.size(); ++site) put(text, "\t.long .Ls{}-.,.Lf{}-.\n", site, sites_[site]);
  define_label(sites_label(index, true));
  for (const auto& [layout, number] : layouts_) {
    put(text, ".Lf{}:\t.long {},{},{}", number, layout.size, layout.source_seq, layout.entries.size());
    for (const std::uint32_t entry : layout.entries) put(text, ",{}", entry);
    text += '\n';
  }
  text += "\t.section .data.rel.ro,\"aw\"\n\t.p2align 3\n";
  for (const auto& [expression, number] : pool_) put(text, ".Lconstant{}:\t.quad {}\n", number, expression);
  for (const ssa::SymbolId id : hidden_) put(text, "\t.hidden {}\n", linker_name(program.module.symbols[id]));
  text += "\t.section .note.GNU-stack,\"\",@progbits\n";
  return std::move(text);
}

}  // namespace kiloton::amd64
