// Socket.select.
#include <sys/select.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <span>

#include "runtime/scratch.h"
#include "runtime/sequence.h"

namespace kiloton::runtime {
namespace {

timeval timeout;
bool has_timeout = false;

// An fd_set of any size. The C library's stops at 1,024 descriptors, but the kernel's does not.
class DescriptorSet {
 public:
  DescriptorSet(const int* fds, int highest) : fds_(elements_of(fds)), words_(word_of(highest) + 1) {
    std::fill_n(words_.data(), word_of(highest) + 1, 0);
    for (const int fd : fds_) words_[word_of(fd)] |= bit_of(fd);
  }

  fd_set* bits() { return reinterpret_cast<fd_set*>(words_.data()); }

  void report(int* is_ready) {
    for (const int fd : fds_) *is_ready++ = (words_[word_of(fd)] & bit_of(fd)) != 0 ? 1 : 0;
  }

 private:
  using Word = unsigned long;
  static constexpr size_t kWordBits = sizeof(Word) * CHAR_BIT;
  static size_t word_of(int fd) { return fd / kWordBits; }
  static Word bit_of(int fd) { return Word{1} << (fd % kWordBits); }

  std::span<const int> fds_;
  Scratch<Word> words_;
};

}  // namespace

extern "C" {

void Socket_setTimeout(time_t seconds, suseconds_t microseconds) {
  timeout = {seconds, microseconds};
  has_timeout = true;
}

void Socket_setTimeoutNull() { has_timeout = false; }
time_t Socket_getTimeout_sec() { return timeout.tv_sec; }
suseconds_t Socket_getTimeout_usec() { return timeout.tv_usec; }

int Socket_select(const int* read_fds, const int* write_fds, const int* urgent_fds, int* can_read, int* can_write,
                  int* is_urgent) {
  int highest = 0;
  for (const int* fds : {read_fds, write_fds, urgent_fds}) {
    for (const int fd : elements_of(fds)) {
      if (fd < 0 || fd == INT_MAX) {
        errno = EBADF;
        return -1;
      }
      highest = std::max(highest, fd);
    }
  }
  DescriptorSet reading(read_fds, highest);
  DescriptorSet writing(write_fds, highest);
  DescriptorSet urgent(urgent_fds, highest);
  const int ready =
      select(highest + 1, reading.bits(), writing.bits(), urgent.bits(), has_timeout ? &timeout : nullptr);
  if (ready < 0) return ready;
  reading.report(can_read);
  writing.report(can_write);
  urgent.report(is_urgent);
  return ready;
}

}  // extern "C"
}  // namespace kiloton::runtime
