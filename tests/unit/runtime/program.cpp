// Stands in for a compiled program that is not profiled.
#include "abi/program.h"

const KtProgram kt_program = {};
