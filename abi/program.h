/* What a compiled program tells the runtime about itself. Every member is 8 bytes wide. */
#ifndef KILOTON_ABI_PROGRAM_H
#define KILOTON_ABI_PROGRAM_H

#include "abi/frames.h"
#include "abi/objects.h"

enum { KT_PROFILE_NONE, KT_PROFILE_ALLOC, KT_PROFILE_COUNT, KT_PROFILE_TIME };

/* Static objects, packed in order. They never move. Globals are fields of static objects. */
enum {
  KT_STATICS_IMMUTABLE, /* may be read-only; point only to static objects */
  KT_STATICS_MUTABLE,   /* no mutable pointer field; part of a saved world, as the next two are */
  KT_STATICS_ROOTS,     /* roots of every collection; stores into them need no barrier */
  KT_STATICS_COUNTED,   /* the same, but MLton.size counts them */
  KT_STATICS_COUNT
};

struct KtRange {
  char* begin;
  char* end;
};

struct KtSource {
  uint32_t name;
  uint32_t successor_seq;
};

struct KtProgram {
  /* Returns, with no result, to the frame at kt_state.stack_top. Comes back when the program calls Thread_returnToC,
   * whose frame is then on top, with the state published. Calls of it nest. */
  void (*run)(void);
  /* A return word that has no frame and starts the main function. Push stack_barrier, then this, then call run. */
  const void* start;
  const void* stack_barrier;
  const void* watermark;
  const void* segment_end; /* never returned to */
  /* One table for each unit of native code; none for generated C. */
  const struct KtNativeSites* site_tables;
  uint64_t site_table_count;

  const struct KtObjectType* object_types;
  uint64_t object_type_count;
  struct KtRange statics[KT_STATICS_COUNT];

  uint64_t magic; /* a hash of the program and of how it was compiled; mlprof sees the low 32 bits */
  uint64_t handles_signals;
  uint64_t alignment;               /* -align, for the sizes that MLton.size reports */
  const char* const* runtime_words; /* from -runtime, ending in null */

  uint64_t profile_kind;
  uint64_t profile_stack;
  const char* const* source_names;
  uint64_t source_name_count;
  const struct KtSource* sources;
  uint64_t source_count;
  const uint32_t* const* source_seqs; /* each is a count, then that many source indices */
  uint64_t source_seq_count;
};

KT_EXTERN const struct KtProgram kt_program;

/* For the stubs of exported functions. `operands` holds the addresses of the Int32 id, each argument and the result. */
KT_EXTERN void kt_call_from_c(void** operands);
/* For a library's NAME_open and NAME_close. */
KT_EXTERN void kt_open_library(int argc, char** argv);
KT_EXTERN void kt_close_library(void);

#endif
