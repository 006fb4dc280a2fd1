#include "ml-types.h"

Int32 ml_sum(Int32 n);

Int32 call_back(Int32 n) { return ml_sum(n) + 1; }
