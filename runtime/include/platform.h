/* All that a program's own C files may use. The insides of MLton's collector have no counterpart here. */
#ifndef KILOTON_PLATFORM_H
#define KILOTON_PLATFORM_H

#include "abi/objects.h"
#include "cenv.h"

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif
#define unless(condition) if (!(condition))

typedef Pointer pointer;

/* The number of elements in an ML array, vector or string. */
static inline uintmax_t GC_getSequenceLength(pointer sequence) {
  uint64_t length;
  memcpy(&length, sequence + KT_LENGTH_OFFSET, sizeof length);
  return length;
}

#endif
