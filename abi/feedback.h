/* Branch counts, which an instrumented program appends to a file as it exits. Each run adds one record. */
#ifndef KILOTON_ABI_FEEDBACK_H
#define KILOTON_ABI_FEEDBACK_H

#include "abi/state.h"

#define KT_FEEDBACK_MARK UINT64_C(0x3153544e554f434b) /* "KCOUNTS1" */

/* Followed by `count` words of 64 bits. */
struct KtFeedback {
  uint64_t mark;
  uint64_t program; /* a hash of the code that was counted */
  uint64_t count;
};

/* Has the record written at exit. */
KT_EXTERN void kt_collect_feedback(const struct KtFeedback* record, const char* path);

#endif
