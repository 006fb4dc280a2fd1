// Posix.TTY.
#include <termios.h>
#include <unistd.h>

#include <algorithm>

namespace {

termios settings;

}  // namespace

extern "C" {

int Posix_TTY_TC_getattr(int fd) { return tcgetattr(fd, &settings); }
int Posix_TTY_TC_setattr(int fd, int when) { return tcsetattr(fd, when, &settings); }
pid_t Posix_TTY_TC_getpgrp(int fd) { return tcgetpgrp(fd); }
int Posix_TTY_TC_setpgrp(int fd, pid_t group) { return tcsetpgrp(fd, group); }
int Posix_TTY_TC_drain(int fd) { return tcdrain(fd); }
int Posix_TTY_TC_flow(int fd, int action) { return tcflow(fd, action); }
int Posix_TTY_TC_flush(int fd, int queue) { return tcflush(fd, queue); }
int Posix_TTY_TC_sendbreak(int fd, int duration) { return tcsendbreak(fd, duration); }

tcflag_t Posix_TTY_Termios_getIFlag() { return settings.c_iflag; }
tcflag_t Posix_TTY_Termios_getOFlag() { return settings.c_oflag; }
tcflag_t Posix_TTY_Termios_getCFlag() { return settings.c_cflag; }
tcflag_t Posix_TTY_Termios_getLFlag() { return settings.c_lflag; }
void Posix_TTY_Termios_getCC(cc_t* characters) { std::copy_n(settings.c_cc, NCCS, characters); }
speed_t Posix_TTY_Termios_cfGetISpeed() { return cfgetispeed(&settings); }
speed_t Posix_TTY_Termios_cfGetOSpeed() { return cfgetospeed(&settings); }

void Posix_TTY_Termios_setIFlag(tcflag_t flags) { settings.c_iflag = flags; }
void Posix_TTY_Termios_setOFlag(tcflag_t flags) { settings.c_oflag = flags; }
void Posix_TTY_Termios_setCFlag(tcflag_t flags) { settings.c_cflag = flags; }
void Posix_TTY_Termios_setLFlag(tcflag_t flags) { settings.c_lflag = flags; }
void Posix_TTY_Termios_setCC(const cc_t* characters) { std::copy_n(characters, NCCS, settings.c_cc); }
int Posix_TTY_Termios_cfSetISpeed(speed_t speed) { return cfsetispeed(&settings, speed); }
int Posix_TTY_Termios_cfSetOSpeed(speed_t speed) { return cfsetospeed(&settings, speed); }

}  // extern "C"
