/* Runs frames until SIGTERM, or for --seconds. Prints when each stretch of work
 * began and ended, on the clock that collectd stamps its values with. */
#include "tests/drivers/jobs/generator.h"

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#define USAGE                                                                  \
  "options: --busy MS --period MS  work this long in each period\n"            \
  "         --frames N --pause MS  pause after every N periods\n"              \
  "         --core N --jobs N      where a frame runs, in how many jobs\n"     \
  "         --mib N                hold a buffer of this size\n"               \
  "         --hang 1               never end a job\n"                          \
  "         --seconds N            end after this long"

enum { REGISTERS = 0x30000000, REGISTERS_SIZE = 16 << 20 };
enum { GIC = 0x08000000, GIC_SET_PENDING = 0x200, GIC_FIRST_SHARED = 32 };

enum { BUSY, PERIOD, FRAMES, PAUSE, CORE, JOBS, MIB, HANG, SECONDS, OPTIONS };

static volatile uint32_t *registers, *gic;
static volatile sig_atomic_t ending;
static double worked;

double now(void) {
  struct timespec time;

  clock_gettime(CLOCK_REALTIME, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void sleep_until(double when) {
  struct timespec time = {.tv_sec = (time_t)when};

  time.tv_nsec = (long)((when - (double)time.tv_sec) * 1e9);
  clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL);
}

/* In whole microseconds: printing a double would cost more than a job. */
void record_work(double began) {
  double ended = now();

  worked += ended - began;
  printf("%lld %lld\n", (long long)(began * 1e6), (long long)(ended * 1e6));
}

void call_driver(int device, unsigned long request, void *argument) {
  if (ioctl(device, request, argument))
    err(1, "ioctl %#lx", request);
}

volatile uint32_t *gpu_register(uint32_t offset) {
  return registers + offset / 4;
}

void raise_interrupt(unsigned number) {
  unsigned line = GIC_FIRST_SHARED + number;

  gic[GIC_SET_PENDING / 4 + line / 32] = 1U << line % 32;
}

static int open_device(const char *path) {
  int device = open(path, O_RDWR | O_SYNC);

  if (device < 0)
    err(1, "%s", path);
  return device;
}

static volatile uint32_t *map(off_t address, size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                      open_device("/dev/mem"), address);

  if (memory == MAP_FAILED)
    err(1, "/dev/mem");
  return memory;
}

static void parse_options(int argc, char **argv, double value[OPTIONS]) {
  static const struct option options[] = {
      {"busy", 1, NULL, BUSY},       {"period", 1, NULL, PERIOD},
      {"frames", 1, NULL, FRAMES},   {"pause", 1, NULL, PAUSE},
      {"core", 1, NULL, CORE},       {"jobs", 1, NULL, JOBS},
      {"mib", 1, NULL, MIB},         {"hang", 1, NULL, HANG},
      {"seconds", 1, NULL, SECONDS}, {0}};

  for (int i; (i = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    if (i >= OPTIONS)
      errx(2, "\n" USAGE);
    value[i] = atof(optarg);
  }
}

static void end(int signal) { ending = signal; }

int main(int argc, char **argv) {
  double option[OPTIONS] = {
      [PERIOD] = 100, [FRAMES] = 1, [JOBS] = 1, [SECONDS] = INFINITY};

  parse_options(argc, argv, option);
  signal(SIGTERM, end);
  setlinebuf(stdout);
  registers = map(REGISTERS, REGISTERS_SIZE);
  gic = map(GIC, 4096);

  /* A real GPU does not wait for the processor to be free. */
  if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
    err(1, "sched_setscheduler");

  int device = open_device("/dev/dri/renderD128");
  struct frame frame = {.core = (unsigned)option[CORE],
                        .jobs = (unsigned)option[JOBS],
                        .busy = option[BUSY] / 1e3,
                        .hangs = option[HANG] > 0};

  if (option[MIB] > 0)
    allocate_buffer(device, (uint32_t)(option[MIB] * (1 << 20)));

  double start = now();
  double next = start;

  for (unsigned n = 1; !ending && next < start + option[SECONDS]; n++) {
    if (frame.busy > 0 || frame.hangs)
      run_frame(device, &frame);
    next += option[PERIOD] / 1e3;
    if (n % (unsigned)option[FRAMES] == 0)
      next += option[PAUSE] / 1e3;
    sleep_until(next);
  }
  printf("busy %.1f %%\n", 100 * worked / (now() - start));
  return 0;
}
