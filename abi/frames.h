/* Frames, for both emitters.
 *
 * The running thread's newest frames lie on one large stack that grows down and ends in a guard, so code has no stack
 * checks. A frame that has made a call starts with a return word, which identifies its KtFrameLayout. The next older
 * frame starts `size` bytes higher. Frames are 8-aligned and hold no stack address: the runtime may copy any run of
 * them to the heap and back to any place, any number of times. An exception passes through frames one by one, as a
 * return does, so there is no chain of handlers.
 *
 * A suspending call is a C call that may collect, switch threads or read frames. It runs on the C stack, with
 * kt_state.stack_top and kt_state.frontier published. Afterwards compiled code reloads both, and returns the C result
 * to whichever frame is then on top.
 *
 * The runtime puts kt_program.stack_barrier after the oldest frame, and may put kt_program.watermark in place of any
 * return word. A return or a raise that meets either sets stack_top to the address of that word and calls
 * kt_cross_stack_barrier on the C stack. That must not collect, and leaves stack_top at a true return word, to which
 * the values are then delivered. */
#ifndef KILOTON_ABI_FRAMES_H
#define KILOTON_ABI_FRAMES_H

#include "abi/state.h"

/* No code moves further down the stack than half of this without touching it. */
enum { KT_STACK_GUARD_BYTES = 1 << 20 };

/* The low two bits of an entry say what the rest is. The last two kinds go on from the slot where the entry before
 * ended. */
enum KtFrameEntry {
  KT_FRAME_OFFSET, /* the whole entry is a slot's offset from the return word */
  KT_FRAME_RUN,    /* this many slots */
  KT_FRAME_BITS,   /* one for each of 30 slots, from the low end */
  KT_FRAME_ENTRY_KINDS = 4,
  KT_FRAME_BIT_COUNT = 30
};

/* Followed in memory by entry_count of uint32_t, which list the live pointer slots. */
struct KtFrameLayout {
  uint32_t size; /* the return word included */
  uint32_t source_seq;
  uint32_t entry_count;
};

/* Native code: a return word is a return address. Each field is a byte distance from the field itself. */
struct KtNativeSite {
  int32_t return_address;
  int32_t layout;
};

struct KtNativeSites {
  const struct KtNativeSite* begin;
  const struct KtNativeSite* end;
};

/* Generated C: a return word is the address of a static record that starts with this. */
struct KtPortableSite {
  const struct KtFrameLayout* layout;
};

/* The name of all native code that joins two runs of frames. gdb calls a stack corrupt if a caller's frame lies below
 * its callee's, unless a function of this name stands between them. */
#define KT_STACK_SWITCH_SYMBOL "__morestack"

/* Native code's unwind tables read the next three, so that a backtrace follows frames wherever they were put. */

/* These lie in an array, oldest first, that ends at kt_state.watermarks_end. */
struct KtWatermark {
  uintptr_t frame;
  uintptr_t word; /* the frame's true return word */
};

/* A run of frames in the heap. kt_program.segment_end follows the last of them. */
struct KtSegment {
  uintptr_t older; /* the segment of their callers, or KT_FILLER */
  uintptr_t frames[1];
};

/* What each call of native code's kt_program.run leaves on the C stack. */
struct KtRun {
  const void* return_word; /* leads an unwinder from the oldest ML frame back into C */
  struct KtRun* outer;
  uintptr_t paused_frames; /* a root: their newest segment while they wait for a call from C, or else KT_FILLER */
};

KT_EXTERN void kt_cross_stack_barrier(void);

#endif
