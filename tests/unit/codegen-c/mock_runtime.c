/* The least that runs generated C. Its collector moves every object that a frame lists, and then the frames. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/program.h"

enum { STACK_WORDS = 4 << 20, HEAP_WORDS = 4 << 20, BOX_BYTES = 16, POISON = 0xEE };

struct KtState kt_state;
static const void* stacks[2][STACK_WORDS];
static uint64_t heap[HEAP_WORDS];
static int current;

static char* stack_end(void) { return (char*)&stacks[current][STACK_WORDS]; }

/* Tests allocate only boxes of one word, and keep no two pointers to one. */
static void move_box(char** slot) {
  char* old = *slot - KT_NORMAL_PREFIX;
  memcpy(kt_state.frontier, old, BOX_BYTES);
  memset(old, POISON, BOX_BYTES);
  *slot = kt_state.frontier + KT_NORMAL_PREFIX;
  kt_state.frontier += BOX_BYTES;
}

double collect(int moves_frames, double result) {
  for (char* frame = kt_state.stack_top; *(const void**)frame != kt_program.stack_barrier;) {
    const struct KtFrameLayout* layout = (*(const struct KtPortableSite**)frame)->layout;
    const uint32_t* offsets = (const uint32_t*)(layout + 1);
    for (uint32_t i = 0; i < layout->entry_count; ++i) {
      if (offsets[i] % KT_FRAME_ENTRY_KINDS != KT_FRAME_OFFSET) __builtin_trap();
      move_box((char**)(frame + offsets[i]));
    }
    frame += layout->size;
  }
  if (moves_frames) {
    const size_t size = (size_t)(stack_end() - kt_state.stack_top);
    char* old = kt_state.stack_top;
    current = 1 - current;
    kt_state.stack_top = memcpy(stack_end() - size, old, size);
    memset(old, POISON, size);
    kt_state.stack_changed = 1;
  }
  return result;
}

void show(int64_t word) { printf("%" PRId64 " ", word); }

void kt_cross_stack_barrier(void) { exit(0); }

int main(void) {
  stacks[current][STACK_WORDS - 1] = kt_program.stack_barrier;
  stacks[current][STACK_WORDS - 2] = kt_program.start;
  kt_state.stack_top = (char*)&stacks[current][STACK_WORDS - 2];
  kt_state.frontier = (char*)heap;
  for (;;) {
    kt_program.run();
    printf("C ");
  }
}
