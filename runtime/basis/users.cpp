// Posix.SysDB.
#include <grp.h>
#include <pwd.h>

#include "runtime/basis/lookup.h"

namespace kiloton::runtime {
namespace {

const passwd* last_user;
const group* last_group;

}  // namespace

extern "C" {

int Posix_SysDB_getpwnam(const char* name) { return keep_entry(last_user, getpwnam(name)); }
int Posix_SysDB_getpwuid(uid_t id) { return keep_entry(last_user, getpwuid(id)); }
const char* Posix_SysDB_Passwd_getName() { return last_user->pw_name; }
uid_t Posix_SysDB_Passwd_getUId() { return last_user->pw_uid; }
gid_t Posix_SysDB_Passwd_getGId() { return last_user->pw_gid; }
const char* Posix_SysDB_Passwd_getDir() { return last_user->pw_dir; }
const char* Posix_SysDB_Passwd_getShell() { return last_user->pw_shell; }

int Posix_SysDB_getgrnam(const char* name) { return keep_entry(last_group, getgrnam(name)); }
int Posix_SysDB_getgrgid(gid_t id) { return keep_entry(last_group, getgrgid(id)); }
const char* Posix_SysDB_Group_getName() { return last_group->gr_name; }
gid_t Posix_SysDB_Group_getGId() { return last_group->gr_gid; }
char* const* Posix_SysDB_Group_getMem() { return last_group->gr_mem; }

}  // extern "C"
}  // namespace kiloton::runtime
