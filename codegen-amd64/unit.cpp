#include "codegen-amd64/unit.h"

namespace kiloton::amd64 {

std::string sites_label(std::size_t unit, bool is_end) {
  return fmt::format("kt.sites{}.{}", is_end ? "_end" : "", unit);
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
  return fmt::format("kt.suspend.{}", stubs_.try_emplace(body, stubs_.size()).first->second);
}

void Unit::add_site(const native::FrameLayout& layout) {
  put(text, ".Ls{}:", sites_.size());
  if (program.annotate)
    put(text, "\t# frame of {} bytes, pointers at [{}]", layout.size, fmt::join(layout.pointers, ", "));
  text += '\n';
  sites_.push_back(layouts_.try_emplace(layout, layouts_.size()).first->second);
}

void Unit::begin_function(std::string_view label, bool is_global) {
  if (is_global) put(text, "\n\t.globl {0}\n\t.hidden {0}\n", label);
  put(text, "\t.type {0}, @function\n\t.p2align 4\n{0}:\n\t.cfi_startproc\n", label);
}

void Unit::end_function(std::string_view label) { put(text, "\t.cfi_endproc\n\t.size {0}, .-{0}\n", label); }

std::string Unit::finish(std::size_t index) {
  for (const auto& [body, number] : stubs_) {
    const std::string label = stub(body);
    begin_function(label, false);
    text += body;
    end_function(label);
  }
  put(text, "\n\t.section .rodata\n\t.p2align 2\n{}", tables);
  const auto mark = [&](bool is_end) { put(text, "\t.globl {0}\n\t.hidden {0}\n{0}:\n", sites_label(index, is_end)); };
  mark(false);
  for (std::size_t site = 0; site < sites_.size(); ++site) put(text, "\t.long .Ls{}-.,.Lf{}-.\n", site, sites_[site]);
  mark(true);
  for (const auto& [layout, number] : layouts_) {
    put(text, ".Lf{}:\t.long {},{},{}", number, layout.size, layout.source_seq, layout.pointers.size());
    for (const std::uint32_t offset : layout.pointers) put(text, ",{}", offset);
    text += '\n';
  }
  text += "\t.section .data.rel.ro,\"aw\"\n\t.p2align 3\n";
  for (const auto& [expression, number] : pool_) put(text, ".Lconstant{}:\t.quad {}\n", number, expression);
  for (const ssa::SymbolId id : hidden_) put(text, "\t.hidden {}\n", linker_name(program.module.symbols[id]));
  text += "\t.section .note.GNU-stack,\"\",@progbits\n";
  return std::move(text);
}

}  // namespace kiloton::amd64
