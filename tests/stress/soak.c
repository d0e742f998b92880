/* soak ROOT INTERVALS PACE LINK FILE
 *
 * Runs the collector on real files while a device's LINK comes and goes and its
 * FILE hangs, and prints the heap, descriptors and threads that it holds early
 * and at the end. With a PACE of 0, intervals follow each other at once on a
 * clock of their own; else they are that many seconds apart, with samples. */
#include "plugin/collector/collector.h"
#include "sources/util/parse.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CYCLE = 100, SECONDS = 10, WARM_UP_CYCLES = 2, PATIENCE = 30 };

static atomic_uint elapsed;
static unsigned downs, ups; /* of amd0 */

static double own_clock(struct machine *m) {
  (void)m;
  return elapsed;
}

static void ignore(struct sink *sink, const struct report *report) {
  (void)sink, (void)report;
}

static void ignore_line(struct sink *sink, enum level level,
                        const char *instance, const char *text) {
  (void)sink, (void)level, (void)instance, (void)text;
}

static void count(struct sink *sink, const struct event *event) {
  (void)sink;
  if (event->metric != M_UP || strcmp(event->instance, "amd0") != 0)
    return;
  downs += event->severity == SEVERITY_FAILURE;
  ups += event->severity == SEVERITY_OKAY;
}

static unsigned entries(const char *path) {
  DIR *dir = opendir(path);
  unsigned found = 0;

  while (readdir(dir))
    found++;
  closedir(dir);
  return found;
}

static void print_holdings(void) {
  unsigned descriptors = entries("/proc/self/fd");
  unsigned threads = entries("/proc/self/task");

  printf("heap %zu descriptors %u threads %u\n", mallinfo2().uordblks,
         descriptors, threads);
}

static void move(const char *from, const char *to) {
  if (rename(from, to) != 0)
    err(1, "%s", from);
}

/* Opening a FIFO blocks until it has a writer. */
static void disturb(unsigned step, const char *link, const char *file) {
  if (step == 10) {
    move(link, "link");
  } else if (step == 30) {
    move("link", link);
  } else if (step == 70) {
    move(file, "file");
    mkfifo(file, 0600);
  } else if (step == 80) {
    move(file, "fifo");
    move("file", file);
  } else if (step > 80) {
    close(open("fifo", O_RDWR));
  }
}

/* Before the next disturbance, the last must have had its effect. */
static bool lags(unsigned step) {
  bool down = downs > ups;

  return step == 29 || step == 79 ? !down : (step == 69 || step == 99) && down;
}

int main(int argc, char **argv) {
  static struct options options;
  static struct host host;
  struct sink sink = {ignore, ignore_line, .event = count};

  if (argc != 6 || chdir(argv[1]) != 0)
    errx(2, "usage: soak ROOT INTERVALS PACE LINK FILE");

  unsigned intervals = (unsigned)parse_number(argv[2]);
  double pace = parse_number(argv[3]);
  struct machine *machine = host_init(&host, argv[1]);

  setvbuf(stdout, NULL, _IONBF, 0);
  options_init(&options);
  options.settings.groups = UINT64_MAX;
  options.settings.bridge_dir[0] = '\0';
  options.sample_interval = pace > 0 ? pace / 4 : INFINITY;
  options.timeout = 0.01;
  if (pace == 0)
    machine->now = own_clock;

  struct collector *collector = collector_create(&options, machine, &sink);

  for (unsigned i = 1; i <= intervals; i++) {
    double deadline = monotonic_seconds() + PATIENCE;

    do {
      if (monotonic_seconds() > deadline)
        errx(1, "interval %u: amd0 is still %s", i,
             downs > ups ? "down" : "up");
      disturb(i % CYCLE, argv[4], argv[5]);
      collector_read(collector, pace > 0 ? pace : SECONDS);
      elapsed += SECONDS;
      if (pace > 0)
        usleep((useconds_t)(pace * 1e6));
    } while (lags(i % CYCLE));
    if (i == WARM_UP_CYCLES * CYCLE || i == intervals) {
      usleep(200000); /* for the last read's stragglers */
      print_holdings();
    }
  }
  printf("downs %u ups %u\n", downs, ups);
  return !collector_destroy(collector);
}
