// -profile time, alloc and count. The results are in the format of MLton's mlprof.
#pragma once

#include <cstddef>

namespace kiloton::runtime {

// Does nothing for a program that is not profiled. The current thread must be ready to run.
void start_profiling(bool resumes_world);

// Under -profile alloc, charges bytes that the runtime allocated to the function that called it.
void profile_allocation(size_t bytes);

}  // namespace kiloton::runtime
