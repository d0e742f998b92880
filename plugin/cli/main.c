/* The collectd-gpu command. It runs the plugin's collector, and prints the
 * reports instead of sending them. */
#include "plugin/board/limits.h"
#include "plugin/cli/arguments.h"
#include "plugin/cli/output.h"
#include "plugin/cli/recorder.h"
#include "plugin/cli/transcript.h"
#include "plugin/cli/view.h"
#include "plugin/collector/collector.h"
#include "sources/core/registry.h"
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
static struct arguments arguments;
static struct options options;
static struct host host;
static struct board *board;
static struct recorder recorder;
static struct view view;

static void set_option(const char *const *word, size_t words) {
  char error_text[MESSAGE_SIZE];

  if (!options_set(&options, word[0], word + 1, words - 1, error_text))
    fail(EXIT_USAGE, "%s", error_text);
}

/* In a build directory, the bridges are next to the command. */
static void prefer_bridges_next_to_command(void) {
  char path[PATH_SIZE] = "";

  if (readlink("/proc/self/exe", path, PATH_SIZE - 2 * NAME_SIZE) <= 0)
    return;
  memcpy(strrchr(path, '/'), "/bridges", sizeof "/bridges");
  if (access(path, X_OK) == 0)
    text_copy(options.settings.bridge_dir, PATH_SIZE, path);
}

static void set_root(const char *root) {
  char error_text[MESSAGE_SIZE];
  char sys[ROOT_SIZE + sizeof "/sys"];

  if (!options_set(&options, "Root", &root, 1, error_text))
    fail(EXIT_FAILURE, "%s: no such directory", root);
  snprintf(sys, sizeof sys, "%s/sys", options.root);
  if (access(sys, F_OK) != 0)
    fail(EXIT_FAILURE, "%s: %s; --root takes the directory that holds sys/",
         sys, strerror(errno));
}

static struct machine *configure(void) {
  char error_text[MESSAGE_SIZE];

  if (!registry_check(error_text))
    fail(EXIT_FAILURE, "%s", error_text);
  options_init(&options);
  prefer_bridges_next_to_command();
  if (arguments.root)
    set_root(arguments.root);
  boards_are_trusted = arguments.trust_board;
  if (arguments.board) {
    board = board_load(arguments.board, error_text);
    if (!board || !board_options(board, &options, error_text))
      fail(EXIT_FAILURE, "%s: %s", arguments.board, error_text);
  }
  for (size_t i = 0; i < arguments.settings; i++)
    set_option(arguments.setting[i].word, arguments.setting[i].words);

  /* A board does not change between its frames, so one sample is enough. */
  if (board || arguments.command == COMMAND_CAPTURE)
    options.sample_interval = INFINITY;
  return board ? &board->machine : host_init(&host, options.root);
}

static void write_option(FILE *out, const char *word, size_t size) {
  fputs("option", out);
  for (size_t at = 0; at < size; at += strlen(word + at) + 1)
    transcribe_word(out, word + at);
  fputc('\n', out);
}

static void write_heading(FILE *out) {
  struct utsname system;
  char origin[MESSAGE_SIZE];

  text_copy(origin, sizeof origin, board ? board_text(board, VERB_ORIGIN) : "");
  make_printable(origin);
  fputs(BOARD_HEADER "\n", out);
  if (board)
    fprintf(out, "origin %s\n", origin);
  else if (options.root[0] || uname(&system) != 0)
    fputs("origin captured by collectd-gpu " VERSION_TEXT " under a root\n",
          out);
  else
    fprintf(out,
            "origin captured by collectd-gpu " VERSION_TEXT
            " on Linux %s, %s\n",
            system.release, system.machine);

  for (size_t i = 0; board && i < board->script.count; i++) {
    const struct statement *s = &board->script.statement[i];

    if (s->verb == VERB_OPTION)
      write_option(out, s->content.data, s->content.size);
  }
  for (size_t i = 0; i < arguments.settings; i++) {
    const struct option_argument *setting = &arguments.setting[i];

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
  if (!board) {
    double left = start + time + arguments.interval - monotonic_seconds();

    /* If a slow read has used up the interval, the samples that it held back
     * still need a moment to finish. */
    sleep_for(left > 0 ? left : arguments.interval / 4);
    return monotonic_seconds() - start;
  }
  if (!board_step(board))
    board_set_time(board, time + arguments.interval);
  if (arguments.watch)
    sleep_for(board->time - time);
  return board->time;
}

static unsigned reports_to_make(void) {
  unsigned frames = 1 + (board ? board->script.frames : 0);

  if (arguments.frames)
    return arguments.frames;
  if (frames > 1)
    return frames;
  return arguments.file && !board ? FRAMES_TO_CAPTURE : REPORTS_TO_SHOW;
}

/* A slow read may hold a lock that the GPU's other files need, so a report that
 * began during it would call the GPU down. A board's reads take no time, and
 * --watch must keep its pace. */
static double patience_for_slow_reads(void) {
  return board || arguments.watch || options.timeout > SLOW_READ_SECONDS
             ? options.timeout
             : SLOW_READ_SECONDS;
}

static struct collector *run(struct machine *machine) {
  struct collector *collector = collector_create(&options, machine, &view.sink);
  unsigned reports = arguments.watch ? 2 : reports_to_make();
  double start = monotonic_seconds();
  double time = 0;
  double interval = arguments.interval;

  if (!collector)
    fail(EXIT_FAILURE, "out of memory");
  for (;;) {
    view.printing = reports == 1;
    if (view.printing && arguments.watch && !view.json)
      fputs(isatty(STDOUT_FILENO) ? "\033[H\033[J" : "\n", stdout);
    collector_read(collector, interval);
    if (arguments.file)
      recorder_settle(&recorder);
    if (fflush(stdout) != 0)
      fail(EXIT_FAILURE, "cannot write: %s", strerror(errno));
    if (view.printing && !arguments.watch)
      break;
    reports -= !view.printing;
    collector_wait_for_slow(collector, patience_for_slow_reads());

    double next = wait_for_next_report(time, start);

    if (arguments.file)
      next = recorder_next_frame(&recorder, next);
    interval = next - time > INTERVAL_MIN ? next - time : INTERVAL_MIN;
    time = next;
  }
  return collector;
}

static void stop(struct collector *collector) {
  if (board)
    board_release(board);
  collector_destroy(collector);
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
  double half = arguments.interval / 2;
  struct scrubber scrubber = {0};
  struct buffer hidden;
  struct output output;
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);

  output_prepare(&output, arguments.file);
  if (!out || !recorder_init(&recorder, machine,
                             options.timeout < half ? options.timeout : half))
    fail(EXIT_FAILURE, "out of memory");
  write_heading(out);

  struct collector *collector = run(&recorder.machine);

  if (!recorder_end(&recorder, out, &hidden))
    print_warning("some files could not be captured");
  stop(collector);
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
          arguments.file);
  scrubber_free(&scrubber);
  buffer_free(&hidden);
  free(text);
}

int main(int argc, char **argv) {
  arguments_parse(&arguments, argc, argv);

  struct machine *machine = configure();

  view_init(&view, arguments.json, arguments.command == COMMAND_EXPLAIN);
  if (arguments.command == COMMAND_CAPTURE)
    capture(machine);
  else
    stop(run(machine));
  return EXIT_SUCCESS;
}
