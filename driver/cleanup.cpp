#include "driver/cleanup.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

namespace kiloton::driver {
namespace {

/// Things are made and registered under one hold of the lock, so a signal misses none.
struct Registry {
  std::mutex lock;
  std::set<const Temporary*> temporaries;
  std::set<pid_t> children;
};

Registry& registry() {
  static auto* const kept_past_exit = new Registry;
  return *kept_past_exit;
}

[[noreturn]] void end_by(int signal) {
  registry().lock.lock();  // for good
  for (pid_t child : registry().children) kill(child, SIGTERM);
  for (pid_t child : registry().children) waitpid(child, nullptr, 0);
  for (const Temporary* temporary : registry().temporaries) temporary->remove();
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  std::raise(signal);
  std::_Exit(128 + signal);
}

}  // namespace

Temporary::Temporary(const std::function<std::string()>& create, bool is_prefix) : is_prefix_(is_prefix) {
  const std::lock_guard hold(registry().lock);
  path_ = create();
  registry().temporaries.insert(this);
}

Temporary::~Temporary() {
  const std::lock_guard hold(registry().lock);
  remove();
  registry().temporaries.erase(this);
}

void Temporary::remove() const {
  std::error_code ignored;
  if (!is_prefix_) return static_cast<void>(std::filesystem::remove_all(path_, ignored));
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(path_).parent_path(), ignored)) {
    if (entry.path().string().starts_with(path_)) std::filesystem::remove(entry, ignored);
  }
}

Temporary Temporary::directory() {
  return Temporary([] {
    const char* chosen = std::getenv("TMPDIR");
    const std::filesystem::path parent = std::filesystem::absolute(chosen && *chosen ? chosen : "/tmp");
    std::string path = parent / "kiloton-XXXXXX";
    if (!mkdtemp(path.data())) {
      throw std::system_error(errno, std::generic_category(), "cannot make a directory in " + parent.string());
    }
    return path;
  });
}

Temporary Temporary::file(const std::string& parent, const std::string& suffix) {
  return Temporary([&] {
    std::string path = parent + "/.kiloton-XXXXXX" + suffix;
    const int descriptor = mkostemps(path.data(), static_cast<int>(suffix.size()), O_CLOEXEC);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot write in " + parent);
    close(descriptor);
    return path;
  });
}

Temporary Temporary::namesakes(const Temporary& file) {
  return Temporary([&] { return file.path().substr(0, file.path().rfind('.') + 1); }, true);
}

int supervise(const std::function<pid_t()>& spawn) {
  std::unique_lock hold(registry().lock);
  const pid_t child = spawn();
  registry().children.insert(child);
  hold.unlock();
  // The child is reaped under the lock, so that a signal is never sent to a number that has been reused.
  siginfo_t unused;
  while (waitid(P_PID, child, &unused, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
  hold.lock();
  registry().children.erase(child);
  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "cannot wait");
  return status;
}

void clean_up_on_signals() {
  sigset_t watched;
  sigemptyset(&watched);
  for (int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&watched, signal);
  }
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread([watched] {
    int signal = 0;
    sigwait(&watched, &signal);
    end_by(signal);
  }).detach();
}

}  // namespace kiloton::driver
