#include <cstdio>
#include <exception>
#include <new>

#include "driver/cleanup.h"
#include "driver/command_line.h"
#include "driver/compile.h"
#include "machine/error.h"

namespace {

using namespace kiloton::driver;

void obey(const Words& arguments) {
  const CommandLine line = parse_command_line(arguments);
  switch (line.request) {
    case CommandLine::Request::Help:
      std::fputs(help_text().c_str(), stdout);
      return;
    case CommandLine::Request::Version:
      std::puts("Kiloton " KILOTON_VERSION);
      return;
    case CommandLine::Request::Build:
      // Standard output then gets MLton's version, which build scripts read.
      if (arguments.empty()) std::fputs("Kiloton " KILOTON_VERSION "; see kiloton -help\n", stderr);
      clean_up_on_signals();
      compile(line.options);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    obey({argv + 1, argv + argc});
    return 0;
  } catch (const FrontEndFailure& failure) {
    return failure.status;
  } catch (const kiloton::machine::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("kiloton: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiloton: %s\n", error.what());
  }
  return 1;
}
