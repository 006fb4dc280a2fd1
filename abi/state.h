/* The mutable state that compiled code shares with the runtime. The headers of abi/ are C11 and C++. */
#ifndef KILOTON_ABI_STATE_H
#define KILOTON_ABI_STATE_H

#include <stdint.h>

#ifdef __cplusplus
#define KT_EXTERN extern "C" __attribute__((visibility("hidden")))
#elif defined(__GNUC__)
#define KT_EXTERN extern __attribute__((visibility("hidden")))
#else
#define KT_EXTERN extern
#endif

/* While frontier <= limit, this many bytes can be allocated with no further test. */
enum { KT_HEAP_SLOP = 512 };

/* The heap pointers that the runtime holds. Each is KT_FILLER when it has none. */
struct KtRoots {
  uintptr_t older_frames; /* the segment that continues the stack (frames.h) */
  uintptr_t current_thread;
  uintptr_t saved_thread;
  uintptr_t signal_thread;
  uintptr_t call_from_c_thread;
  uintptr_t argument; /* of a runtime function that is about to collect */
};

struct KtState {
  /* Next free byte, a multiple of 8. Compiled code keeps it in a register and publishes it around some calls. */
  char* frontier;
  /* limit_plus_slop - KT_HEAP_SLOP, or null to make the next heap check take a pending signal. */
  char* volatile limit;
  char* limit_plus_slop;
  /* The return word of the newest frame. Valid only during a suspending call (frames.h). */
  char* stack_top;
  /* Owned by native code: the C stack pointer on which suspending calls run. Null while none is running. */
  struct KtRun* c_stack;
  /* Young objects lie in [young_start, young_start + 4 * young_quarters), above every old object. */
  char* young_start;
  uint64_t young_quarters;
  volatile uint32_t atomic_state;
  volatile uint32_t signal_is_pending;
  volatile uint32_t current_source_seq;
  /* Set by the runtime, only within a suspending call, when it moves or replaces frames or return words. Generated C
   * clears it, and has a value of its own for it. */
  uint32_t stack_changed;
  const struct KtWatermark* watermarks_end; /* for unwinders (frames.h) */
  /* Compiled code may use these two in place of calling the GC_ functions that only get or set them. */
  struct KtRoots roots;
  void** call_from_c_operands;
};

KT_EXTERN struct KtState kt_state;

/* The slow path of the write barrier. Before it stores a pointer `value` in a `slot` of an `object` that may be old,
 * compiled code calls this if all of these hold:
 *   value >= young_start, and its low two bits are zero;
 *   object < young_start;
 *   the word now in the slot is not a pointer to a young object.
 * The last test relies on an invariant: every old slot that holds a young pointer is already remembered.
 * It never collects. Compiled code may leave out a test whose outcome it knows: a new object may be taken to be young,
 * since no object is young when it is not. */
KT_EXTERN void kt_remember(void* slot);

#endif
