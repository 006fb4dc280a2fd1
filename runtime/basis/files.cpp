// Posix.FileSys.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include <cstdio>

namespace {

struct stat last_stat;
utimbuf next_times;

}  // namespace

extern "C" {

int Posix_FileSys_open2(const char* path, int flags) { return open(path, flags, 0); }
int Posix_FileSys_open3(const char* path, int flags, mode_t mode) { return open(path, flags, mode); }
int Posix_FileSys_mkfifo(const char* path, mode_t mode) { return mkfifo(path, mode); }
int Posix_FileSys_truncate(const char* path, off_t length) { return truncate(path, length); }
int Posix_FileSys_ftruncate(int fd, off_t length) { return ftruncate(fd, length); }
long Posix_FileSys_pathconf(const char* path, int name) { return pathconf(path, name); }
long Posix_FileSys_fpathconf(int fd, int name) { return fpathconf(fd, name); }

int Posix_FileSys_link(const char* target, const char* path) { return link(target, path); }
int Posix_FileSys_symlink(const char* target, const char* path) { return symlink(target, path); }
ssize_t Posix_FileSys_readlink(const char* path, char* target, size_t size) { return readlink(path, target, size); }
int Posix_FileSys_rename(const char* from, const char* to) { return std::rename(from, to); }
int Posix_FileSys_unlink(const char* path) { return unlink(path); }

int Posix_FileSys_access(const char* path, int mode) { return access(path, mode); }
int Posix_FileSys_chmod(const char* path, mode_t mode) { return chmod(path, mode); }
int Posix_FileSys_fchmod(int fd, mode_t mode) { return fchmod(fd, mode); }
int Posix_FileSys_chown(const char* path, uid_t user, gid_t group) { return chown(path, user, group); }
int Posix_FileSys_fchown(int fd, uid_t user, gid_t group) { return fchown(fd, user, group); }
mode_t Posix_FileSys_umask(mode_t mask) { return umask(mask); }

int Posix_FileSys_mkdir(const char* path, mode_t mode) { return mkdir(path, mode); }
int Posix_FileSys_rmdir(const char* path) { return rmdir(path); }
int Posix_FileSys_chdir(const char* path) { return chdir(path); }
int Posix_FileSys_fchdir(int fd) { return fchdir(fd); }
const char* Posix_FileSys_getcwd(char* path, size_t size) { return getcwd(path, size); }

DIR* Posix_FileSys_Dirstream_openDir(const char* path) { return opendir(path); }
void Posix_FileSys_Dirstream_rewindDir(DIR* directory) { rewinddir(directory); }
int Posix_FileSys_Dirstream_closeDir(DIR* directory) { return closedir(directory); }

const char* Posix_FileSys_Dirstream_readDir(DIR* directory) {
  const dirent* entry = readdir(directory);
  return entry == nullptr ? nullptr : entry->d_name;
}

int Posix_FileSys_Stat_stat(const char* path) { return stat(path, &last_stat); }
int Posix_FileSys_Stat_lstat(const char* path) { return lstat(path, &last_stat); }
int Posix_FileSys_Stat_fstat(int fd) { return fstat(fd, &last_stat); }
dev_t Posix_FileSys_Stat_getDev() { return last_stat.st_dev; }
dev_t Posix_FileSys_Stat_getRDev() { return last_stat.st_rdev; }
ino_t Posix_FileSys_Stat_getINo() { return last_stat.st_ino; }
mode_t Posix_FileSys_Stat_getMode() { return last_stat.st_mode; }
nlink_t Posix_FileSys_Stat_getNLink() { return last_stat.st_nlink; }
uid_t Posix_FileSys_Stat_getUId() { return last_stat.st_uid; }
gid_t Posix_FileSys_Stat_getGId() { return last_stat.st_gid; }
off_t Posix_FileSys_Stat_getSize() { return last_stat.st_size; }
time_t Posix_FileSys_Stat_getATime() { return last_stat.st_atime; }
time_t Posix_FileSys_Stat_getMTime() { return last_stat.st_mtime; }
time_t Posix_FileSys_Stat_getCTime() { return last_stat.st_ctime; }

int Posix_FileSys_ST_isBlk(mode_t mode) { return S_ISBLK(mode) ? 1 : 0; }
int Posix_FileSys_ST_isChr(mode_t mode) { return S_ISCHR(mode) ? 1 : 0; }
int Posix_FileSys_ST_isDir(mode_t mode) { return S_ISDIR(mode) ? 1 : 0; }
int Posix_FileSys_ST_isFIFO(mode_t mode) { return S_ISFIFO(mode) ? 1 : 0; }
int Posix_FileSys_ST_isLink(mode_t mode) { return S_ISLNK(mode) ? 1 : 0; }
int Posix_FileSys_ST_isReg(mode_t mode) { return S_ISREG(mode) ? 1 : 0; }
int Posix_FileSys_ST_isSock(mode_t mode) { return S_ISSOCK(mode) ? 1 : 0; }

void Posix_FileSys_Utimbuf_setAcTime(time_t time) { next_times.actime = time; }
void Posix_FileSys_Utimbuf_setModTime(time_t time) { next_times.modtime = time; }
int Posix_FileSys_Utimbuf_utime(const char* path) { return utime(path, &next_times); }

}  // extern "C"
