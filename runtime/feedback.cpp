#include "abi/feedback.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

const KtFeedback* counted = nullptr;
const char* destination = nullptr;

// One write, so that runs that end together do not mix their records.
void append_record() {
  const auto bytes = static_cast<ssize_t>(sizeof(KtFeedback) + counted->count * sizeof(uint64_t));
  const int file = open(destination, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file >= 0) errno = ENOSPC;  // for a short write
  if (file < 0 || write(file, counted, bytes) != bytes || close(file) != 0) {
    std::fprintf(stderr, "Could not add branch counts to %s: %s\n", destination, std::strerror(errno));
  }
}

}  // namespace

void kt_collect_feedback(const KtFeedback* record, const char* path) {
  if (counted == nullptr) std::atexit(append_record);
  counted = record;
  destination = path;
}
