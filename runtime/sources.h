// The source maps of a program built with -profile or with exception history.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>

#include "abi/program.h"
#include "runtime/control.h"

namespace kiloton::runtime {

// Each is both a source and the sequence that holds only that source.
constexpr uint32_t kUnknownSource = 0;
constexpr uint32_t kCollectorSource = 1;

// The source functions that were inlined into one another at some point of the code, outermost first.
inline std::span<const uint32_t> sources_of(uint32_t source_seq) {
  const uint32_t* counted = kt_program.source_seqs[source_seq];
  return {counted + 1, counted[0]};
}

// walk_frames, for a lambda.
template <typename Visit>
void for_each_frame(Visit visit) {
  walk_frames([](const KtFrameLayout& frame, void* context) { return (*static_cast<Visit*>(context))(frame); }, &visit);
}

inline uint32_t mlprof_magic() { return static_cast<uint32_t>(kt_program.magic); }

// Prints the maps as mlprof expects from `@MLton show-sources`.
void show_sources(std::FILE* file);

}  // namespace kiloton::runtime
