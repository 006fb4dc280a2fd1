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
 * The runtime may put kt_program.stack_barrier in place of any return word. A return or a raise that meets it sets
 * stack_top to the address of that word and calls kt_cross_stack_barrier on the C stack. That must not collect, and
 * leaves stack_top at a true return word, to which the values are then delivered. */
#ifndef KILOTON_ABI_FRAMES_H
#define KILOTON_ABI_FRAMES_H

#include "abi/state.h"

/* Followed in memory by pointer_count uint32_t offsets, from the return word, of the live pointer slots. */
struct KtFrameLayout {
  uint32_t size; /* the return word included */
  uint32_t source_seq;
  uint32_t pointer_count;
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

KT_EXTERN void kt_cross_stack_barrier(void);

#endif
