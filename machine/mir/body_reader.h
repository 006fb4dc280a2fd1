#pragma once

#include "machine/mir/term_reader.h"

namespace kiloton::machine::mir {

/// Reads a function's body, from its opening brace to its closing one.
void read_body(Lexer& in, TermReader& terms, Builder& builder, BlockId entry);

}  // namespace kiloton::machine::mir
