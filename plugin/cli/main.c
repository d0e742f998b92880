/* The collectd-gpu command. It runs the plugin's collector, and prints the
 * reports instead of sending them. */
#include "plugin/check/check.h"
#include "plugin/cli/daemon.h"
#include "plugin/cli/output.h"
#include "plugin/cli/recorder.h"
#include "plugin/cli/setup.h"
#include "plugin/cli/transcript.h"
#include "plugin/cli/view.h"
#include "plugin/top/top.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* `show` prints its third report. The first starts the bridges, and the second
 * gives each counter a starting value. */
enum { REPORTS_TO_SHOW = 3, FRAMES_TO_CAPTURE = 5 };

/* The slowest sensor that is known takes just over 5 s to answer. */
enum { SLOW_READ_SECONDS = 6 };

/* Static, since a worker that is stuck in the kernel may outlive main(). */
static struct setup setup;
static struct recorder recorder;
static struct view view;

static void write_option(FILE *out, const char *word, size_t size) {
  fputs("option", out);
  for (size_t at = 0; at < size; at += strlen(word + at) + 1)
    transcribe_word(out, word + at);
  fputc('\n', out);
}

static void write_heading(FILE *out) {
  struct utsname system;
  char origin[MESSAGE_SIZE];

  text_copy(origin, sizeof origin,
            setup.board ? board_text(setup.board, VERB_ORIGIN) : "");
  make_printable(origin);
  fputs(BOARD_HEADER "\n", out);
  if (setup.board)
    fprintf(out, "origin %s\n", origin);
  else if (setup.options.root[0] || uname(&system) != 0)
    fputs("origin captured by collectd-gpu " VERSION_TEXT " under a root\n",
          out);
  else
    fprintf(out,
            "origin captured by collectd-gpu " VERSION_TEXT
            " on Linux %s, %s\n",
            system.release, system.machine);

  for (size_t i = 0; setup.board && i < setup.board->script.count; i++) {
    const struct statement *s = &setup.board->script.statement[i];

    if (s->verb == VERB_OPTION)
      write_option(out, s->content.data, s->content.size);
  }
  for (size_t i = 0; i < setup.arguments.settings; i++) {
    const struct option_argument *setting = &setup.arguments.setting[i];

    /* A replay needs no paths of this machine, and they could name its user. */
    if (setting->words > 1 && (strcasecmp(setting->word[0], "Root") == 0 ||
                               (strcasecmp(setting->word[0], "Device") != 0 &&
                                setting->word[1][0] == '/')))
      continue;
    fputs("option", out);
    for (size_t j = 0; j < setting->words; j++)
      transcribe_word(out, setting->word[j]);
    fputc('\n', out);
  }
  fputc('\n', out);
}

static void sleep_for(double seconds) {
  if (seconds <= 0)
    return;

  struct timespec time = {.tv_sec = (time_t)seconds};

  time.tv_nsec = (long)((seconds - (double)time.tv_sec) * 1e9);
  nanosleep(&time, NULL);
}

/* Waits until the next report is due. Returns its time, in seconds since the
 * first report. */
static double wait_for_next_report(double time, double start) {
  if (!setup.board) {
    double left = start + time + setup.arguments.interval - monotonic_seconds();

    /* If a slow read has used up the interval, the samples that it held back
     * still need a moment to finish. */
    sleep_for(left > 0 ? left : setup.arguments.interval / 4);
    return monotonic_seconds() - start;
  }
  if (!board_step(setup.board))
    board_set_time(setup.board, time + setup.arguments.interval);
  if (setup.arguments.watch)
    sleep_for(setup.board->time - time);
  return setup.board->time;
}

static unsigned reports_to_make(void) {
  unsigned frames = 1 + (setup.board ? setup.board->script.frames : 0);

  if (setup.arguments.frames)
    return setup.arguments.frames;
  if (frames > 1)
    return frames;
  return setup.arguments.file && !setup.board ? FRAMES_TO_CAPTURE
                                              : REPORTS_TO_SHOW;
}

/* A slow read may hold a lock that the GPU's other files need, so a report that
 * began during it would call the GPU down. A board's reads take no time, and
 * --watch must keep its pace. */
static double patience_for_slow_reads(void) {
  return setup.board || setup.arguments.watch ||
                 setup.options.timeout > SLOW_READ_SECONDS
             ? setup.options.timeout
             : SLOW_READ_SECONDS;
}

static struct collector *run(struct machine *machine) {
  struct collector *collector =
      collector_create(&setup.options, machine, &view.sink);
  unsigned reports = setup.arguments.watch ? 2 : reports_to_make();
  double start = monotonic_seconds();
  double time = 0;
  double interval = setup.arguments.interval;

  if (!collector)
    fail(EXIT_FAILURE, "out of memory");
  for (;;) {
    view.printing = reports == 1;
    if (view.printing && setup.arguments.watch && !view.json)
      fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
    collector_read(collector, interval);
    if (setup.arguments.file)
      recorder_settle(&recorder);
    if (fflush(stdout) != 0)
      fail(EXIT_FAILURE, "cannot write: %s", strerror(errno));
    if (view.printing && !setup.arguments.watch)
      break;
    reports -= !view.printing;
    collector_wait_for_slow(collector, patience_for_slow_reads());

    double next = wait_for_next_report(time, start);

    if (setup.arguments.file)
      next = recorder_next_frame(&recorder, next);
    interval = next - time > INTERVAL_MIN ? next - time : INTERVAL_MIN;
    time = next;
  }
  return collector;
}

/* Says so if the capture is past a limit of boards. */
static void check_capture(const char *text, size_t size) {
  char error_text[ERROR_TEXT_SIZE];
  struct board *trial = board_parse(text, size, error_text);

  if (trial)
    board_free(trial);
  else
    print_warning(
        "the capture is too large for a plain replay; try fewer --frames: %s",
        error_text);
}

static void capture(struct machine *machine) {
  double half = setup.arguments.interval / 2;
  struct scrubber scrubber = {0};
  struct buffer hidden;
  struct output output;
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);

  output_prepare(&output, setup.arguments.file);
  if (!out || !recorder_init(
                  &recorder, machine,
                  setup.options.timeout < half ? setup.options.timeout : half))
    fail(EXIT_FAILURE, "out of memory");
  write_heading(out);

  struct collector *collector = run(&recorder.machine);

  if (!recorder_end(&recorder, out, &hidden))
    print_warning("some files could not be captured");
  setup_stop(&setup, collector);
  if (ferror(out) || fclose(out) != 0)
    fail(EXIT_FAILURE, "out of memory");
  scrub_addresses(&scrubber, text);
  output_write(&output, text, size);
  check_capture(text, size);
  for (size_t at = 0; at < hidden.size; at += strlen(hidden.data + at) + 1)
    print_warning(
        "%s: hidden, because its text is not known to be free of private data",
        hidden.data + at);
  fprintf(stderr,
          "Wrote %s. Serial numbers and process names are replaced; it is "
          "text, so check it for private data before you send it.\n",
          setup.arguments.file);
  scrubber_free(&scrubber);
  buffer_free(&hidden);
  free(text);
}

int main(int argc, char **argv) {
  arguments_parse(&setup.arguments, argc, argv);
  if (setup.arguments.command == COMMAND_CHECK)
    return check_run(&setup);
  setup_configure(&setup);
  if (!setup.board && !setup.arguments.read_anyway)
    daemon_give_way(&setup.options);
  if (setup.arguments.command == COMMAND_TOP)
    return top_run(&setup);
  view_init(&view, setup.arguments.json,
            setup.arguments.command == COMMAND_EXPLAIN);
  if (setup.arguments.command == COMMAND_CAPTURE)
    capture(setup.machine);
  else
    setup_stop(&setup, run(setup.machine));
  return EXIT_SUCCESS;
}
