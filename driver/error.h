#pragma once

#include <stdexcept>

namespace kiloton::driver {

/// A build that cannot go on. `what()` names the cause for the user.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The front end has rejected the program or a flag, and has said why.
struct FrontEndFailure : Error {
  explicit FrontEndFailure(int exit_status) : Error("the front end failed"), status(exit_status) {}

  int status;
};

}  // namespace kiloton::driver
