#pragma once

// Pico: a small untyped language with closures, datatypes, exceptions and tail calls. docs/tutorial.md describes it.

#include <cstdint>
#include <string>
#include <vector>

#include "machine/program.h"

namespace pico {

using kiloton::machine::Position;

struct Expr {
  enum class Kind : std::uint8_t {
    Number,
    Name,
    Binary,  // text is the operator
    Call,    // parts are the function and the arguments
    Lambda,  // binds its parameters in its one part
    Let,     // binds one name to parts[0] in parts[1]
    If,
    Case,  // parts are the value and the arms
    Arm,   // text is a constructor or `_`; binds the fields in its one part
    Try,   // binds one name to what parts[0] raises in parts[1]
    Raise,
  };

  Kind kind = Kind::Number;
  Position position = {};
  std::string text = {};
  std::vector<std::string> binds = {};
  std::vector<Expr> parts = {};
};

struct Module {
  std::vector<Expr> constructors;  // arms with no part
  std::vector<Expr> functions;     // lambdas with names
};

/// Throws kiloton::machine::Error. `source.text` must be set.
Module parse(const kiloton::machine::Source& source);

/// Throws kiloton::machine::Error too.
kiloton::machine::Program translate(const kiloton::machine::Source& source, const Module& module);

}  // namespace pico
