extern int callback(int);

int stop_here(int value) {
#ifdef TRAP
  __builtin_trap();
#endif
  return value + 1;
}

/* The last argument is passed on the stack. */
int relay(int level, int a, int b, int c, int d, int e, int f) { return callback(level - 1) + a + b + c + d + e + f; }
