/* What the runtime refuses, so that compiled code need not allow for it. */
#ifndef KILOTON_ABI_LIMITS_H
#define KILOTON_ABI_LIMITS_H

enum { KT_LENGTH_BITS = 48 }; /* of a sequence's length, even if its elements take no room */

#endif
