// An archive of its own, so that -emit-main false and libraries can leave it out.
#include "runtime/lifecycle.h"

int main(int argc, char** argv) { return MLton_main(argc, argv); }
