/* Heap objects. A pointer addresses the first field, and is a pointer only if its low two bits are zero. */
#ifndef KILOTON_ABI_OBJECTS_H
#define KILOTON_ABI_OBJECTS_H

#include <stdint.h>

enum {
  KT_HEADER_OFFSET = -8, /* holds 2 * type index + 1, and nothing else while compiled code runs */
  KT_LENGTH_OFFSET = -16,
  KT_COUNTER_OFFSET = -24,   /* zero */
  KT_WEAK_TARGET_OFFSET = 8, /* a collection that clears it also makes the type KT_TYPE_DEAD_WEAK */
  KT_NORMAL_PREFIX = 8,
  KT_SEQUENCE_PREFIX = 24,
  KT_OBJECT_ALIGNMENT = 8, /* of every object's start and size, whatever -align says */
  KT_POINTER_TAG_MASK = 3,
  KT_FILLER = 1 /* in a pointer field that has no value yet */
};

/* Type indices that every program has. */
enum {
  KT_TYPE_STACK = 0,
  KT_TYPE_THREAD = 1,
  KT_TYPE_DEAD_WEAK = 2,
  KT_TYPE_REAL32_VECTOR = 3,
  KT_TYPE_REAL64_VECTOR = 4,
  KT_TYPE_WORD8_VECTOR = 5,
  KT_TYPE_WORD32_VECTOR = 6,
  KT_TYPE_WORD16_VECTOR = 7,
  KT_TYPE_WORD64_VECTOR = 8
};

/* Stacks, threads and weaks are laid out by the runtime, which ignores the sizes given for their types. */
enum { KT_KIND_NORMAL, KT_KIND_SEQUENCE, KT_KIND_STACK, KT_KIND_WEAK };

/* The fields of a normal object, or of one element: plain bytes first, then pointers.
 * A normal object's fields are padded at the end to KT_OBJECT_ALIGNMENT, and so are a sequence's elements as a whole.
 * Under -align 4, plain_bytes may leave the pointers on a 4-byte boundary. */
struct KtObjectType {
  uint8_t kind;
  uint8_t has_identity;
  uint16_t unused;
  uint32_t plain_bytes;
  uint32_t pointer_count;
};

#endif
