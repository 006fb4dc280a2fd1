// Saving and loading worlds. gc/image.h has the contents; this has the files.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "gc/collector.h"
#include "gc/fatal.h"
#include "gc/image.h"
#include "runtime/control/entry_points.h"
#include "runtime/control/state.h"

namespace kiloton::runtime {
namespace {

// The image's note is atomic_state and this flag.
constexpr uint64_t kHandlesGcSignal = uint64_t{1} << 32;

// Closes the file. On failure errno says why.
bool write_world(std::FILE* file, bool sync) {
  gc::Heap& heap = the_heap();
  gc::write_image(heap, kt_state.atomic_state | (heap.announce_collection != nullptr ? kHandlesGcSignal : 0), file);
  const bool is_written = std::ferror(file) == 0 && std::fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
  const int reason = errno;
  if (std::fclose(file) != 0) return false;
  errno = reason;
  return is_written;
}

bool write_in_place(const char* path) {
  std::FILE* file = std::fopen(path, "we");
  return file != nullptr && write_world(file, false);
}

// Writes beside `path` and then renames, so that a failure leaves the earlier file whole.
bool replace_with_world(const char* path, const struct stat* earlier) {
  char temporary[PATH_MAX + 32];
  const char* const slash = std::strrchr(path, '/');
  const int folder_length = slash == nullptr ? 0 : static_cast<int>(slash + 1 - path);
  std::FILE* file = nullptr;
  for (unsigned attempt = 0; file == nullptr; ++attempt) {
    std::snprintf(temporary, sizeof temporary, "%.*s.world-%d-%u", folder_length, path, getpid(), attempt);
    file = std::fopen(temporary, "wxe");
    if (file == nullptr && errno != EEXIST) return errno == EACCES && write_in_place(path);
  }
  if (earlier != nullptr) fchmod(fileno(file), earlier->st_mode & 0777);
  if (write_world(file, earlier != nullptr) && std::rename(temporary, path) == 0) return true;
  const int reason = errno;
  unlink(temporary);
  errno = reason;
  return false;
}

bool save_world(const char* path) {
  struct stat earlier {};
  if (lstat(path, &earlier) != 0) return replace_with_world(path, nullptr);
  // Renaming would replace a device or a dangling link, and part a file from its other names.
  if (stat(path, &earlier) != 0 || !S_ISREG(earlier.st_mode) || earlier.st_nlink > 1) return write_in_place(path);
  char resolved[PATH_MAX];
  return access(path, W_OK) == 0 && realpath(path, resolved) != nullptr && replace_with_world(resolved, &earlier);
}

const char* describe(gc::ImageFault fault) {
  switch (fault) {
    case gc::ImageFault::Damaged:
      return "it is cut short or damaged";
    case gc::ImageFault::OtherExecutable:
      return "another executable saved it";
    default:
      return "it is not a saved world";
  }
}

[[noreturn]] void refuse(const char* path, const char* reason) { gc::die("Cannot load world %s: %s.", path, reason); }

// Gives the image's note.
uint64_t read_world(const char* path, std::span<const char> bytes) {
  uint64_t note = 0;
  const gc::ImageFault fault = gc::read_image(the_heap(), bytes, note);
  if (fault != gc::ImageFault::None) refuse(path, describe(fault));
  return note;
}

uint64_t read_mapped_world(const char* path, int file, size_t size) {
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) refuse(path, std::strerror(errno));
  const uint64_t note = read_world(path, {static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return note;
}

uint64_t read_piped_world(const char* path, int file) {
  gc::Buffer<char> bytes;
  for (ssize_t count = 1; count != 0; bytes.set_end(bytes.end() + count)) {
    bytes.make_room(gc::kMiB);
    if ((count = read(file, bytes.end(), gc::kMiB)) < 0) refuse(path, std::strerror(errno));
  }
  return read_world(path, {bytes.begin(), bytes.size()});
}

}  // namespace

void load_world(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  struct stat status {};
  if (file < 0 || fstat(file, &status) != 0) refuse(path, std::strerror(errno));
  const auto size = static_cast<size_t>(status.st_size);
  const bool is_pipe = S_ISFIFO(status.st_mode);
  if (!is_pipe && (size == 0 || !S_ISREG(status.st_mode))) refuse(path, describe(gc::ImageFault::NotAnImage));
  const uint64_t note = is_pipe ? read_piped_world(path, file) : read_mapped_world(path, file, size);
  close(file);

  kt_state.atomic_state = static_cast<uint32_t>(note);
  if ((note & kHandlesGcSignal) != 0) handle_gc_signal();
  control.is_original = false;
  control.world_was_saved = true;
  resume(kt_state.roots.current_thread);
}

}  // namespace kiloton::runtime

using kiloton::runtime::control;

void GC_saveWorld(KtState*, const char* path) {
  char unmoving_path[PATH_MAX];
  if (std::snprintf(unmoving_path, sizeof unmoving_path, "%s", path) >= PATH_MAX) {
    control.world_was_saved = false;
    errno = ENAMETOOLONG;
    return;
  }
  const kiloton::runtime::ExposedFrames frames;
  kiloton::gc::collect(kiloton::runtime::the_heap(), kiloton::gc::Effort::Exact);
  control.world_was_saved = kiloton::runtime::save_world(unmoving_path);
}

int32_t GC_getSaveWorldStatus(KtState*) { return control.world_was_saved ? 1 : 0; }
int32_t GC_getAmOriginal(KtState*) { return control.is_original ? 1 : 0; }
void GC_setAmOriginal(KtState*, int32_t is_original) { control.is_original = is_original != 0; }
