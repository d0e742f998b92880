#include "plugin/cli/reports.h"

#include "plugin/cli/selection.h"
#include "plugin/cli/view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `show` prints its third report. The first starts the bridges, and the second
 * gives each counter a starting value. */
enum { REPORTS_TO_SHOW = 3, FRAMES_TO_CAPTURE = 5 };

/* The slowest sensor that is known takes just over 5 s to answer. */
enum { SLOW_READ_SECONDS = 6 };

/* Static, since a worker that is stuck in the kernel may outlive main(). */
static struct view view;

static struct timespec timespec_of(double seconds) {
  struct timespec time = {.tv_sec = (time_t)seconds};

  time.tv_nsec = (long)((seconds - (double)time.tv_sec) * 1e9);
  return time;
}

static void sleep_for(double seconds) {
  struct timespec time = timespec_of(seconds);

  if (seconds > 0)
    nanosleep(&time, NULL);
}

static double wall_clock(void) {
  struct timespec now;

  clock_gettime(CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Waits until the next report is due. Returns its time, in seconds since the
 * first report. */
static double wait_for_next_report(const struct setup *setup, double time,
                                   double start) {
  if (!setup->board) {
    double left =
        start + time + setup->arguments.interval - monotonic_seconds();

    /* If a slow read has used up the interval, the samples that it held back
     * still need a moment to finish. */
    sleep_for(left > 0 ? left : setup->arguments.interval / 4);
    return monotonic_seconds() - start;
  }
  if (!board_step(setup->board))
    board_set_time(setup->board, time + setup->arguments.interval);
  if (setup->arguments.watch)
    sleep_for(setup->board->time - time);
  return setup->board->time;
}

static bool is_stream(const struct arguments *arguments) {
  return arguments->watch || arguments->count > 1;
}

/* The number of the first report to print, counting from 1. A recording has
 * few frames, so a stream of its reports begins as early as it can. */
static unsigned first_to_print(const struct setup *setup) {
  const struct arguments *arguments = &setup->arguments;
  unsigned frames = 1 + (setup->board ? setup->board->script.frames : 0);

  if (arguments->frames)
    return arguments->frames;
  if (arguments->watch || (frames > 1 && is_stream(arguments)))
    return 2;
  if (frames > 1)
    return frames;
  return arguments->file && !setup->board ? FRAMES_TO_CAPTURE : REPORTS_TO_SHOW;
}

static bool is_finished(const struct arguments *arguments) {
  if (arguments->count)
    return view.reports == arguments->count;
  return view.reports == 1 && !arguments->watch;
}

/* A slow read may hold a lock that the GPU's other files need, so a report that
 * began during it would call the GPU down. A board's reads take no time, and a
 * stream must keep its pace. */
static double patience_for_slow_reads(const struct setup *setup) {
  return setup->board || is_stream(&setup->arguments) ||
                 setup->options.timeout > SLOW_READ_SECONDS
             ? setup->options.timeout
             : SLOW_READ_SECONDS;
}

static void separate_tables(const struct arguments *arguments) {
  if (arguments->watch && isatty(STDOUT_FILENO))
    fputs("\033[H\033[J", stdout);
  else if (arguments->watch || view.reports > 0)
    putchar('\n');
}

struct collector *make_reports(struct setup *setup, struct recorder *recorder) {
  const struct arguments *arguments = &setup->arguments;
  unsigned to_skip = first_to_print(setup) - 1;
  double start = monotonic_seconds();
  double wall_start = wall_clock();
  double time = 0;
  double interval = arguments->interval;

  view_init(&view, arguments);

  struct collector *collector = collector_create(
      &setup->options, recorder ? &recorder->machine : setup->machine,
      &view.sink);

  if (!collector)
    fail(EXIT_FAILURE, "out of memory");
  for (;;) {
    view.printing = to_skip == 0;
    view.time = timespec_of(setup->board ? wall_start + time : wall_clock());
    if (view.printing && arguments->format == FORMAT_TABLE)
      separate_tables(arguments);
    collector_read(collector, interval);
    if (recorder)
      recorder_settle(recorder);
    if (fflush(stdout) != 0)
      fail(EXIT_FAILURE, "cannot write: %s", strerror(errno));
    if (is_finished(arguments))
      return collector;
    to_skip -= !view.printing;
    collector_wait_for_slow(collector, patience_for_slow_reads(setup));

    double next = wait_for_next_report(setup, time, start);

    if (recorder)
      next = recorder_next_frame(recorder, next);
    interval = next - time > INTERVAL_MIN ? next - time : INTERVAL_MIN;
    time = next;
  }
}

int show_run(struct setup *setup) {
  const struct arguments *arguments = &setup->arguments;
  int status = EXIT_SUCCESS;

  for (size_t i = 0; i < arguments->names; i++)
    selection_check(arguments->name[i]);
  setup_stop(setup, make_reports(setup, NULL));
  for (size_t i = 0; i < arguments->names; i++)
    if (!view.name_found[i]) {
      print_warning("%s: no GPU here has such a value. The plugin has no way "
                    "to read it from their drivers, unless the instance or "
                    "label is misspelt. `collectd-gpu explain` "
                    "lists all that they have",
                    arguments->name[i]);
      status = EXIT_FAILURE;
    }
  return status;
}
