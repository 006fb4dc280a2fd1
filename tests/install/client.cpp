// Compiles the .mir file that the first argument names to the executable that the second does.

#include "driver/compile.h"
#include "machine/read.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  kiloton::driver::Options options;
  options.output = argv[2];
  options.library_directory = KILOTON_LIBRARY_DIRECTORY;
  kiloton::driver::compile(kiloton::machine::read_mir({argv[1]}), options);
}
