/* crowd PROCESSES DESCRIPTORS
 *
 * Leaves that many sleeping processes behind, each with that many open files.
 * They share their memory, so that thousands fit in the guest. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { STACK_SIZE = 4096 };

static int sleep_for_ever(void *unused) {
  (void)unused;
  return pause();
}

int main(int argc, char **argv) {
  if (argc != 3)
    errx(2, "usage: crowd PROCESSES DESCRIPTORS");
  for (int fd = STDERR_FILENO + 1; fd < atoi(argv[2]); fd++)
    if (open("/dev/null", O_RDONLY) < 0)
      err(1, "/dev/null");
  for (int left = atoi(argv[1]); left > 0; left--) {
    char *stack = malloc(STACK_SIZE);

    if (!stack ||
        clone(sleep_for_ever, stack + STACK_SIZE, CLONE_VM | SIGCHLD, NULL) < 0)
      err(1, "clone");
  }
  return 0;
}
