#include "ml-types.h"

void ml_step(Int32 i);

void call_often(Int32 count) {
  for (Int32 i = 0; i < count; ++i) ml_step(i);
}
