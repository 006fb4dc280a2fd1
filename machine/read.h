#pragma once

// The readers. Each throws Error for a file that is missing, malformed or past a limit. If `source.text` is set, they
// read that and use `source.path` only in messages.

#include <cstdint>
#include <map>
#include <string_view>

#include "machine/program.h"

namespace kiloton::machine {

/// Which field of MLton's gcState lies at each offset.
struct StateLayout {
  std::map<std::int64_t, StateField> fields;

  /// That of amd64-linux.
  StateLayout();
  /// From the text of `targets/<target>/constants` in MLton's library directory.
  explicit StateLayout(std::string_view constants);
};

struct DumpOptions {
  StateLayout state = {};
  std::uint32_t alignment = 0;  // as given to -align; 0 works it out from the static heaps
};

/// Reads what `mlton -keep machine` writes, in one pass, so the file may be a pipe.
Program read_dump(const Source& source, const DumpOptions& options = {});

/// Reads the text form that docs/machine-ir.md describes.
Program read_mir(const Source& source);

/// The source with its whole text, without a byte-order mark and with \n for every kind of line end.
Source load_text(const Source& source);

}  // namespace kiloton::machine
