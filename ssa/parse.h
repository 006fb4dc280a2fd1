#pragma once

#include <stdexcept>
#include <string_view>

#include "ssa/module.h"

namespace kiloton::ssa {

/// Gives the line, what was expected and what was found.
class ParseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads what ssa/print.h writes, and does not verify it. For those who write it by hand: values and blocks may have
/// any names, a symbol that is not declared is hidden, and a semicolon starts a comment.
/// Values and blocks are numbered in the order of their definitions.
Module parse(std::string_view text);

}  // namespace kiloton::ssa
