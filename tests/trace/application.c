/* A CUDA application on the stand-in device:
 *
 *   traced-application PERIOD [START END BLOCKS THREADS REGISTERS SHARED
 * GPU]...
 *
 * It runs these kernels in every period, with times in microseconds, until its
 * input ends. For each line of input it forks a child that calls exit(). */
#include "tests/trace/device.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIELDS = 7, LAUNCHES_MAX = 16, TICK_MS = 5 };

/* As the driver does, on the first call into CUDA. */
static void inject(void) {
  void *library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  int (*initialize)(void) =
      library ? dlsym(library, "InitializeInjection") : NULL;

  if (!initialize || initialize() != 1) {
    fprintf(stderr, "no injection: %s\n", dlerror());
    exit(1);
  }
}

static void fork_and_wait(void) {
  int status;

  if (fork() == 0) {
    device_use_in_child();
    exit(0);
  }
  wait(&status);
  printf("child %d\n", status);
}

int main(int argc, char **argv) {
  static struct launch launches[LAUNCHES_MAX];
  struct pollfd input = {STDIN_FILENO, POLLIN};
  size_t count = 0;
  char byte;

  for (char **a = argv + 2; a + FIELDS <= argv + argc; a += FIELDS)
    launches[count++] =
        (struct launch){atoi(a[0]), atoi(a[1]), atoi(a[2]), atoi(a[3]),
                        atoi(a[4]), atoi(a[5]), atoi(a[6])};
  setvbuf(stdout, NULL, _IONBF, 0);
  inject();
  device_run(launches, count, atoi(argv[1]));
  puts("running");
  for (;;) {
    device_tick();
    if (poll(&input, 1, TICK_MS) <= 0)
      continue;
    if (read(STDIN_FILENO, &byte, 1) != 1)
      return 0;
    fork_and_wait();
  }
}
