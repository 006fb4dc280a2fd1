/* Uses two libraries made from counter.sml, each with its own heap. */
#include <signal.h>
#include <stdio.h>

void one_open(int argc, const char**argv), one_close(void), two_open(int argc, const char**argv), two_close(void);
int one_add(int count), two_add(int count);

int main(void) {
  const char* arguments[] = {"host", "@MLton", "max-heap", "64m", "--", "a", "b", NULL};
  setbuf(stdout, NULL);
  one_open(7, arguments);
  two_open(0, NULL);
  for (int round = 1; round <= 2; ++round) {
    printf("%d ", one_add(100000));
    printf("%d\n", two_add(round));
  }
  two_close();
  two_open(0, NULL);
  printf("%d\n", two_add(5));
  two_close();
  printf("%d\n", one_add(1));
  one_close();
  printf("handlers %s\n", signal(SIGSEGV, SIG_DFL) == SIG_DFL && signal(SIGBUS, SIG_DFL) == SIG_DFL ? "gone" : "left");
  return one_add(1); /* refused */
}
