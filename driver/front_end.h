#pragma once

#include <optional>
#include <string>

#include "driver/build.h"
#include "machine/read.h"

namespace kiloton::driver {

/// Looks in -mlton, KILOTON_MLTON, the copies that set-up built or fetched, then PATH. Returns the empty string if
/// there is none.
std::string find_mlton(const Options& options);

/// Runs MLton for a request that needs no back end, such as -stop tc. Throws FrontEndFailure if it fails.
void leave_to_mlton(const Build& build);

/// Has MLton judge the flags that Kiloton does not know, when it would not otherwise run.
void check_mlton_flags(const Build& build);

/// Asks MLton where the fields of its runtime's state lie on the target.
machine::StateLayout mlton_state_layout(const Build& build);

/// One run of MLton, from source to a dump that lasts as long as this object.
class FrontEnd {
 public:
  explicit FrontEnd(const Build& build);

  std::string dump() const;
  std::string header() const { return build_.scratch("exports.h"); }

  /// Gives a value to each real global that has none in the dump. If there is one, MLton runs again.
  void recover_real_globals(machine::Program& program) const;

 private:
  void run(const Words& last_flags) const;
  void deliver_kept_files() const;

  const Build& build_;
  std::string directory_;
  Temporary wrapper_;
  Temporary written_;  // by MLton, beside the wrapper
};

}  // namespace kiloton::driver
