// Posix.IO and OS.IO.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "runtime/scratch.h"

namespace kiloton::runtime {
namespace {

struct flock lock;

}  // namespace

extern "C" {

ssize_t Posix_IO_readWord8(int fd, char* data, int start, size_t size) { return read(fd, data + start, size); }
ssize_t Posix_IO_writeWord8Vec(int fd, const char* data, int start, size_t size) {
  return write(fd, data + start, size);
}

// The Basis has a name for each type of sequence.
[[gnu::alias("Posix_IO_readWord8")]] decltype(Posix_IO_readWord8) Posix_IO_readChar8;
[[gnu::alias("Posix_IO_writeWord8Vec")]] decltype(Posix_IO_writeWord8Vec) Posix_IO_writeWord8Arr;
[[gnu::alias("Posix_IO_writeWord8Vec")]] decltype(Posix_IO_writeWord8Vec) Posix_IO_writeChar8Vec;
[[gnu::alias("Posix_IO_writeWord8Vec")]] decltype(Posix_IO_writeWord8Vec) Posix_IO_writeChar8Arr;

int Posix_IO_close(int fd) { return close(fd); }
int Posix_IO_dup(int fd) { return dup(fd); }
int Posix_IO_dup2(int from, int to) { return dup2(from, to); }
int Posix_IO_pipe(int* ends) { return pipe(ends); }
int Posix_IO_fcntl2(int fd, int command) { return fcntl(fd, command); }
int Posix_IO_fcntl3(int fd, int command, int argument) { return fcntl(fd, command, argument); }
int Posix_IO_fsync(int fd) { return fsync(fd); }
off_t Posix_IO_lseek(int fd, off_t offset, int whence) { return lseek(fd, offset, whence); }

// POSIX makes no difference between text and binary files.
void Posix_IO_setbin(int /*fd*/) {}
void Posix_IO_settext(int /*fd*/) {}

int Posix_IO_FLock_fcntl(int fd, int command) { return fcntl(fd, command, &lock); }
short Posix_IO_FLock_getType() { return lock.l_type; }
short Posix_IO_FLock_getWhence() { return lock.l_whence; }
off_t Posix_IO_FLock_getStart() { return lock.l_start; }
off_t Posix_IO_FLock_getLen() { return lock.l_len; }
pid_t Posix_IO_FLock_getPId() { return lock.l_pid; }
void Posix_IO_FLock_setType(short type) { lock.l_type = type; }
void Posix_IO_FLock_setWhence(short whence) { lock.l_whence = whence; }
void Posix_IO_FLock_setStart(off_t start) { lock.l_start = start; }
void Posix_IO_FLock_setLen(off_t length) { lock.l_len = length; }
void Posix_IO_FLock_setPId(pid_t process) { lock.l_pid = process; }

int OS_IO_poll(const int* fds, const short* wanted, nfds_t count, int milliseconds, short* occurred) {
  Scratch<pollfd> requests(count);
  for (nfds_t i = 0; i < count; ++i) requests[i] = {.fd = fds[i], .events = wanted[i], .revents = 0};
  const int ready = poll(requests.data(), count, milliseconds);
  for (nfds_t i = 0; i < count; ++i) occurred[i] = requests[i].revents;
  return ready;
}

}  // extern "C"
}  // namespace kiloton::runtime
