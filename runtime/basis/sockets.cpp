// Socket, INetSock and UnixSock. An address is a byte sequence that holds a sockaddr.
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/sequence.h"

namespace {

sockaddr_in last_internet_address;

constexpr size_t kMaxUnixPath = sizeof(sockaddr_un::sun_path);

}  // namespace

extern "C" {

int Socket_GenericSock_socket(int family, int type, int protocol) { return socket(family, type, protocol); }
int Socket_GenericSock_socketPair(int family, int type, int protocol, int* ends) {
  return socketpair(family, type, protocol, ends);
}
int Socket_bind(int fd, const sockaddr* address, socklen_t size) { return bind(fd, address, size); }
int Socket_listen(int fd, int backlog) { return listen(fd, backlog); }
int Socket_accept(int fd, sockaddr* address, socklen_t* size) { return accept(fd, address, size); }
int Socket_connect(int fd, const sockaddr* address, socklen_t size) { return connect(fd, address, size); }
int Socket_shutdown(int fd, int how) { return shutdown(fd, how); }
int Socket_close(int fd) { return close(fd); }

ssize_t Socket_recv(int fd, char* data, int start, size_t size, int flags) {
  return recv(fd, data + start, size, flags);
}

ssize_t Socket_recvFrom(int fd, char* data, int start, size_t size, int flags, sockaddr* from, socklen_t* from_size) {
  return recvfrom(fd, data + start, size, flags, from, from_size);
}

ssize_t Socket_sendVec(int fd, const char* data, int start, size_t size, int flags) {
  return send(fd, data + start, size, flags);
}

ssize_t Socket_sendVecTo(int fd, const char* data, int start, size_t size, int flags, const sockaddr* to,
                         socklen_t to_size) {
  return sendto(fd, data + start, size, flags, to, to_size);
}

[[gnu::alias("Socket_sendVec")]] decltype(Socket_sendVec) Socket_sendArr;
[[gnu::alias("Socket_sendVecTo")]] decltype(Socket_sendVecTo) Socket_sendArrTo;

int Socket_Ctl_getSockName(int fd, sockaddr* address, socklen_t* size) { return getsockname(fd, address, size); }
int Socket_Ctl_getPeerName(int fd, sockaddr* address, socklen_t* size) { return getpeername(fd, address, size); }
int Socket_Ctl_getNREAD(int fd, int* bytes) { return ioctl(fd, FIONREAD, bytes); }
int Socket_Ctl_getATMARK(int fd, int* at_mark) { return ioctl(fd, SIOCATMARK, at_mark); }

int Socket_Ctl_getSockOptC_Int(int fd, int level, int name, int* value) {
  socklen_t size = sizeof *value;
  return getsockopt(fd, level, name, value, &size);
}

int Socket_Ctl_setSockOptC_Int(int fd, int level, int name, int value) {
  return setsockopt(fd, level, name, &value, sizeof value);
}

int Socket_Ctl_getSockOptC_Linger(int fd, int level, int name, int* is_on, int* seconds) {
  linger value = {};
  socklen_t size = sizeof value;
  const int status = getsockopt(fd, level, name, &value, &size);
  *is_on = value.l_onoff;
  *seconds = value.l_linger;
  return status;
}

int Socket_Ctl_setSockOptC_Linger(int fd, int level, int name, int is_on, int seconds) {
  const linger value = {.l_onoff = is_on, .l_linger = seconds};
  return setsockopt(fd, level, name, &value, sizeof value);
}

int Socket_familyOfAddr(const sockaddr* address) { return address->sa_family; }

void Socket_INetSock_toAddr(const in_addr* host, uint16_t port, sockaddr_in* address, socklen_t* size) {
  *address = {.sin_family = AF_INET, .sin_port = port, .sin_addr = *host, .sin_zero = {}};
  *size = sizeof *address;
}

void Socket_INetSock_fromAddr(const sockaddr_in* address) { last_internet_address = *address; }
void Socket_INetSock_getInAddr(in_addr* host) { *host = last_internet_address.sin_addr; }
uint16_t Socket_INetSock_getPort() { return last_internet_address.sin_port; }

// This cannot report an error. A path that does not fit gets a size that the kernel refuses, lest it name another file.
void Socket_UnixSock_toAddr(const char* path, size_t length, sockaddr_un* address, socklen_t* size) {
  *address = {.sun_family = AF_UNIX, .sun_path = {}};
  std::copy_n(path, std::min(length, kMaxUnixPath), address->sun_path);
  *size = length <= kMaxUnixPath ? sizeof *address : sizeof(sockaddr_storage);
}

// The kernel cuts an address short, to nothing for an unnamed socket. A name that starts with a zero may hold more.
size_t Socket_UnixSock_pathLen(const sockaddr_un* address) {
  const size_t size = kiloton::runtime::sequence_length(address);
  if (size <= offsetof(sockaddr_un, sun_path)) return 0;
  const size_t room = std::min(size - offsetof(sockaddr_un, sun_path), kMaxUnixPath);
  return address->sun_path[0] == '\0' ? room : strnlen(address->sun_path, room);
}

void Socket_UnixSock_fromAddr(const sockaddr_un* address, char* path, size_t length) {
  std::copy_n(address->sun_path, length, path);
}

}  // extern "C"
