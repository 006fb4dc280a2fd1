// Posix.Error, and the output that the Basis uses before TextIO exists.
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/sequence.h"

namespace kiloton::runtime {
extern "C" {

int Posix_Error_getErrno() { return errno; }
void Posix_Error_clearErrno() { errno = 0; }
const char* Posix_Error_strError(int error) { return std::strerror(error); }

void Stdio_printStdout(const char* text) { std::fwrite(text, 1, sequence_length(text), stdout); }
void Stdio_printStderr(const char* text) { std::fwrite(text, 1, sequence_length(text), stderr); }
void Stdio_print(const char* text) { Stdio_printStderr(text); }

}  // extern "C"
}  // namespace kiloton::runtime
