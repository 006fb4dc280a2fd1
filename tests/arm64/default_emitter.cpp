// Prints what the driver would compile for, and with which emitter, on the machine that runs this.

#include <iostream>

#include "driver/options.h"

int main() {
  const kiloton::driver::Options options;
  std::cout << target_architecture(options) << (uses_native_codegen(options) ? " native\n" : " c\n");
}
