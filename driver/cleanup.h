#pragma once

// Temporary files and child processes, none of which may outlive a build, even one that a signal ends.

#include <sys/types.h>

#include <functional>
#include <string>

namespace kiloton::driver {

/// A file or directory that is removed with this object.
class Temporary {
 public:
  /// A new private directory under TMPDIR.
  static Temporary directory();
  /// A new, empty, hidden file in `parent`. Throws std::system_error if it cannot be made.
  static Temporary file(const std::string& parent, const std::string& suffix);
  /// Takes charge of what another program will write under the name of `file`, with any suffix.
  static Temporary namesakes(const Temporary& file);

  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  const std::string& path() const { return path_; }
  /// Removes it now, and reports no failure.
  void remove() const;

 private:
  explicit Temporary(const std::function<std::string()>& create, bool is_prefix = false);

  std::string path_;
  bool is_prefix_;
};

/// Calls `spawn`, waits for the process that it starts, and returns the status as waitpid gives it.
int supervise(const std::function<pid_t()>& spawn);

/// Makes SIGHUP, SIGINT, SIGPIPE and SIGTERM end the children and remove the temporaries before they end the process.
/// Call it before starting any thread.
void clean_up_on_signals();

}  // namespace kiloton::driver
