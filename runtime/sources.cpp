#include "runtime/sources.h"

#include <algorithm>
#include <cinttypes>

#include "runtime/control.h"
#include "runtime/sequence.h"

namespace kiloton::runtime {

void show_sources(std::FILE* file) {
  std::fprintf(file, "0x%08" PRIx32 "\n%" PRIu64 "\n", mlprof_magic(), kt_program.source_name_count);
  for (const char* name : std::span(kt_program.source_names, kt_program.source_name_count)) {
    std::fprintf(file, "%s\n", name);
  }
  std::fprintf(file, "%" PRIu64 "\n", kt_program.source_count);
  for (const KtSource& source : std::span(kt_program.sources, kt_program.source_count)) {
    std::fprintf(file, "%" PRIu32 " %" PRIu32 "\n", source.name, source.successor_seq);
  }
  std::fprintf(file, "%" PRIu64 "\n", kt_program.source_seq_count);
  for (uint32_t seq = 0; seq < kt_program.source_seq_count; ++seq) {
    for (const uint32_t source : sources_of(seq)) std::fprintf(file, "%" PRIu32 " ", source);
    std::fputc('\n', file);
  }
}

// MLton.CallStack. It only hands a frame's index back to us, so a frame's source sequence serves as its index.
extern "C" {

uint32_t GC_numStackFrames(KtState* /*state*/) {
  uint32_t count = 0;
  for_each_frame([&](const KtFrameLayout& /*frame*/) {
    ++count;
    return true;
  });
  return count;
}

void GC_callStack(KtState* /*state*/, uint32_t* frame_indices) {
  const std::span<uint32_t> indices = elements_of(frame_indices);
  auto next = indices.begin();
  for_each_frame([&](const KtFrameLayout& frame) {
    if (next == indices.end()) return false;
    *next++ = frame.source_seq;
    return true;
  });
  std::fill(next, indices.end(), kUnknownSource);
}

const uint32_t* GC_frameIndexSourceSeq(KtState* /*state*/, uint32_t index) { return kt_program.source_seqs[index]; }

const char* GC_sourceName(KtState* /*state*/, uint32_t source) {
  return kt_program.source_names[kt_program.sources[source].name];
}

}  // extern "C"
}  // namespace kiloton::runtime
