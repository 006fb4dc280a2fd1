// -profile time, alloc and count. The results are in the format of MLton's mlprof.
#pragma once

#include <cstddef>

namespace kiloton::runtime {

// Does nothing for a program that is not profiled. The current thread must be ready to run.
void start_profiling(bool resumes_world);

// For -profile alloc. An IntInf call has no frame, so compiled code sets kt_state.current_source_seq before it.
void profile_int_inf_result(size_t bytes);

}  // namespace kiloton::runtime
