// pico SOURCE OUTPUT compiles a Pico program to an executable, or to text if OUTPUT ends in .mir.

#include <cstdio>
#include <exception>

#include "driver/compile.h"
#include "machine/read.h"
#include "pico.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: pico SOURCE OUTPUT\n", stderr);
    return 1;
  }
  try {
    const kiloton::machine::Source source = kiloton::machine::load_text({argv[1]});
    kiloton::driver::Options options;
    options.output = argv[2];
    if (options.output.ends_with(".mir")) options.stop = kiloton::driver::Stop::Mir;
    kiloton::driver::compile(pico::translate(source, pico::parse(source)), options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
