/* fdinfo NODE
 *
 * Starts many processes, and compares the CPU time of a steady round over the
 * real /proc with that of a full walk. A few of them hold NODE, a plain file
 * whose path ends like a DRM node's. The machine's other processes are left out
 * of the list, so it needs no rights. See docs/processes.md. */
#include "sources/clients/fdinfo_walk.h"

#include "sources/core/context_private.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PROCESSES = 2000, DESCRIPTORS = 50, CLIENTS = 20, RUNS = 5 };

#define TARGET 0.1

enum { PID_LIMIT = 1 << 22 };

static bool is_child[PID_LIMIT];
static struct machine plain;

static int list_children(struct machine *m, const char *path,
                         struct buffer *names) {
  int error = plain.list(m, path, names);
  size_t kept = 0;

  if (error || strcmp(path, "/proc") != 0)
    return error;
  for (size_t at = 0, size; at < names->size; at += size) {
    const char *name = names->data + at;

    size = strlen(name) + 1;
    if (is_child[strtoul(name, NULL, 10) % PID_LIMIT]) {
      memmove(names->data + kept, name, size);
      kept += size;
    }
  }
  names->size = kept;
  return 0;
}

/* So that it runs in a container too. */
static int read_as_host(struct machine *m, const char *path, size_t limit,
                        struct buffer *content) {
  if (strcmp(path, "/proc/2/stat") != 0)
    return plain.read(m, path, limit, content);
  return buffer_append(content, KTHREADD, strlen(KTHREADD)) ? 0 : ENOMEM;
}

/* Each child lives until the returned descriptor is closed. */
static int start_processes(const char *node) {
  int life[2];
  int ready[2];
  char byte;

  if (pipe(life) != 0 || pipe(ready) != 0)
    err(1, "pipe");
  for (int i = 0; i < PROCESSES; i++) {
    pid_t child = fork();

    if (child < 0)
      err(1, "fork");
    if (child > 0) {
      is_child[child] = true;
      continue;
    }
    close(life[1]);
    if (i % (PROCESSES / CLIENTS) == 0 &&
        open(node, O_RDONLY | O_CREAT, 0600) < 0)
      err(1, "%s", node);

    /* One more than is wanted, for the one that is closed next. */
    for (int fd = 0; fd >= 0 && fd < DESCRIPTORS;)
      fd = open("/dev/null", O_RDONLY);
    close(ready[1]);
    _exit((int)read(life[0], &byte, 1));
  }
  close(ready[1]);
  if (read(ready[0], &byte, 1) != 0)
    err(1, "read");
  return life[1];
}

static double cpu_milliseconds(void) {
  struct timespec time;

  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* The mean cost of that many rounds. */
static double measure(struct reader_ctx *ctx, struct walk *walk, int rounds) {
  double start = cpu_milliseconds();
  struct fdinfo info;

  for (int round = 0; round < rounds; round++) {
    walk_round(ctx, walk);
    if (walk->outcome.fault)
      errx(1, "%s: %s", walk->outcome.origin, walk->outcome.reason);
    if (walk->descriptors != CLIENTS)
      errx(1, "found %zu of %d clients", walk->descriptors, CLIENTS);
    for (size_t i = 0; i < walk->descriptors; i++)
      walk_read(ctx, &walk->descriptor[i], &info);
  }
  return (cpu_milliseconds() - start) / rounds;
}

static int ascending(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;

  return (difference > 0) - (difference < 0);
}

static double report(const char *what, double cost[RUNS]) {
  qsort(cost, RUNS, sizeof *cost, ascending);
  printf("%-16s %7.1f ms of CPU (%.1f to %.1f)\n", what, cost[RUNS / 2],
         cost[0], cost[RUNS - 1]);
  return cost[RUNS / 2];
}

int main(int argc, char **argv) {
  static struct host host;
  struct context context = {.reader.timeout = INFINITY,
                            .machine = host_init(&host, "")};
  double full[RUNS];
  double steady[RUNS];

  if (argc != 2)
    errx(2, "usage: fdinfo NODE");

  plain = host.machine;
  host.machine.list = list_children;
  host.machine.read = read_as_host;

  int life = start_processes(argv[1]);

  /* To a new walk every process is young, so its first round is a full one. */
  for (int run = 0; run < RUNS; run++) {
    struct walk walk = {0};

    full[run] = measure(&context.reader, &walk, 1);
    measure(&context.reader, &walk, WALK_YOUTH);
    steady[run] = measure(&context.reader, &walk, WALK_ROTATION);
    walk_free(&walk);
  }
  close(life);
  while (wait(NULL) > 0)
    ;
  context_free(&context);

  printf("%d processes of %d descriptors, %d clients; median of %d runs\n",
         PROCESSES, DESCRIPTORS, CLIENTS, RUNS);

  double whole = report("full walk", full);
  double share = report("steady interval", steady) / whole;

  printf("%-16s %7.1f %% (target: at most %.0f %%)\n", "share", 100 * share,
         100 * TARGET);
  return share > TARGET;
}
