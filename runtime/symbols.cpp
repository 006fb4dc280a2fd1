#include "runtime/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>

namespace kiloton::runtime {
namespace {

class MappedFile {
 public:
  explicit MappedFile(const char* path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    struct stat status = {};
    void* start = fstat(fd, &status) == 0 ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (start != MAP_FAILED) bytes_ = {static_cast<char*>(start), static_cast<size_t>(status.st_size)};
    close(fd);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  // Empty if the file is too short.
  template <typename Entry>
  [[nodiscard]] std::span<const Entry> table(size_t offset, size_t bytes) const {
    if (offset > bytes_.size() || bytes > bytes_.size() - offset) return {};
    return {reinterpret_cast<const Entry*>(bytes_.data() + offset), bytes / sizeof(Entry)};
  }

  template <typename Entry>
  [[nodiscard]] std::span<const Entry> contents(const Elf64_Shdr& section) const {
    return table<Entry>(section.sh_offset, section.sh_size);
  }

 private:
  std::span<char> bytes_;
};

// From the start of the name to the end of its string table; empty if there is none.
std::span<const char> find_name(const MappedFile& file, uintptr_t address) {
  const auto header = file.table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
  if (header.empty()) return {};
  const auto sections = file.table<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
    const auto names = file.contents<char>(sections[section.sh_link]);
    for (const Elf64_Sym& symbol : file.contents<Elf64_Sym>(section)) {
      const bool holds_address =
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size;
      if (holds_address && symbol.st_name < names.size()) return names.subspan(symbol.st_name);
    }
  }
  return {};
}

}  // namespace

CodeName name_of_code(const void* address) {
  CodeName text = {};
  Dl_info exported = {};
  link_map* module = nullptr;
  if (dladdr1(address, &exported, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    std::snprintf(text.data(), text.size(), "%p", address);
    return text;
  }
  const MappedFile file(module->l_name[0] == '\0' ? "/proc/self/exe" : module->l_name);
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - module->l_addr;
  if (const std::span<const char> name = find_name(file, offset); !name.empty()) {
    std::strncpy(text.data(), name.data(), std::min(name.size(), text.size() - 1));
  } else if (exported.dli_sname != nullptr) {
    std::strncpy(text.data(), exported.dli_sname, text.size() - 1);
  } else {
    std::snprintf(text.data(), text.size(), "%s+%#zx", exported.dli_fname, offset);
  }
  return text;
}

}  // namespace kiloton::runtime
