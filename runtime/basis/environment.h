// Variables that the Basis reads directly. Start-up sets them.
#pragma once

extern "C" {
extern int CommandLine_argc;  // neither this nor argv counts the command's name or its @MLton groups
extern const char* const* CommandLine_argv;
extern const char* CommandLine_commandName;
extern char** Posix_ProcEnv_environ;
}
