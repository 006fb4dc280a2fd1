// The entry point of an executable. abi/program.h has those of a library.
#pragma once

// Runs the program, and ends the process when it halts.
extern "C" __attribute__((visibility("default"))) int MLton_main(int argc, char** argv);
