// NetHostDB, NetProtDB and NetServDB.
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "runtime/basis/lookup.h"
#include "runtime/basis/null_terminated.h"

namespace kiloton::runtime {
namespace {

const hostent* last_host;
const protoent* last_protocol;
const servent* last_service;

}  // namespace

extern "C" {

uint32_t Net_htonl(uint32_t value) { return htonl(value); }
uint16_t Net_htons(uint16_t value) { return htons(value); }
uint32_t Net_ntohl(uint32_t value) { return ntohl(value); }
uint16_t Net_ntohs(uint16_t value) { return ntohs(value); }

int NetHostDB_getHostName(char* name, size_t size) { return gethostname(name, size); }
int NetHostDB_getByName(const char* name) { return keep_entry(last_host, gethostbyname(name)); }
int NetHostDB_getByAddress(const void* address, socklen_t size) {
  return keep_entry(last_host, gethostbyaddr(address, size, AF_INET));
}
const char* NetHostDB_getEntryName() { return last_host->h_name; }
int NetHostDB_getEntryAliasesNum() { return count_until_null(last_host->h_aliases); }
const char* NetHostDB_getEntryAliasesN(int index) { return last_host->h_aliases[index]; }
int NetHostDB_getEntryAddrType() { return last_host->h_addrtype; }
int NetHostDB_getEntryLength() { return last_host->h_length; }
int NetHostDB_getEntryAddrsNum() { return count_until_null(last_host->h_addr_list); }
void NetHostDB_getEntryAddrsN(int index, void* address) {
  std::memcpy(address, last_host->h_addr_list[index], last_host->h_length);
}

int NetProtDB_getByName(const char* name) { return keep_entry(last_protocol, getprotobyname(name)); }
int NetProtDB_getByNumber(int number) { return keep_entry(last_protocol, getprotobynumber(number)); }
const char* NetProtDB_getEntryName() { return last_protocol->p_name; }
int NetProtDB_getEntryAliasesNum() { return count_until_null(last_protocol->p_aliases); }
const char* NetProtDB_getEntryAliasesN(int index) { return last_protocol->p_aliases[index]; }
int NetProtDB_getEntryProto() { return last_protocol->p_proto; }

int NetServDB_getByName(const char* name, const char* protocol) {
  return keep_entry(last_service, getservbyname(name, protocol));
}
int NetServDB_getByPort(int port, const char* protocol) {
  return keep_entry(last_service, getservbyport(port, protocol));
}
int NetServDB_getByNameNull(const char* name) { return NetServDB_getByName(name, nullptr); }
int NetServDB_getByPortNull(int port) { return NetServDB_getByPort(port, nullptr); }
const char* NetServDB_getEntryName() { return last_service->s_name; }
int NetServDB_getEntryAliasesNum() { return count_until_null(last_service->s_aliases); }
const char* NetServDB_getEntryAliasesN(int index) { return last_service->s_aliases[index]; }
int NetServDB_getEntryPort() { return last_service->s_port; }
const char* NetServDB_getEntryProto() { return last_service->s_proto; }

}  // extern "C"
}  // namespace kiloton::runtime
