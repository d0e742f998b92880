#include "plugin/cli/capture.h"

#include "plugin/cli/daemon.h"
#include "plugin/cli/output.h"
#include "plugin/cli/reports.h"
#include "plugin/cli/transcript.h"
#include "sources/util/parse.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define INCOMPLETE                                                             \
  "collectd was running, so the files whose reads would disturb it are not "   \
  "in this capture"

/* Static, since a worker that is stuck in the kernel may outlive main(). */
static struct recorder recorder;

static void write_option(FILE *out, const char *word, size_t size) {
  fputs("option", out);
  for (size_t at = 0; at < size; at += strlen(word + at) + 1)
    transcribe_word(out, word + at);
  fputc('\n', out);
}

static void write_heading(FILE *out, const struct setup *setup) {
  struct utsname system;
  char origin[MESSAGE_SIZE];

  text_copy(origin, sizeof origin,
            setup->board ? board_text(setup->board, VERB_ORIGIN) : "");
  make_printable(origin);
  fputs(BOARD_HEADER "\n", out);
  if (setup->board)
    fprintf(out, "origin %s\n", origin);
  else if (setup->options.root[0] || uname(&system) != 0)
    fputs("origin captured by collectd-gpu " VERSION_TEXT " under a root\n",
          out);
  else
    fprintf(out,
            "origin captured by collectd-gpu " VERSION_TEXT
            " on Linux %s, %s\n",
            system.release, system.machine);

  for (size_t i = 0; setup->board && i < setup->board->script.count; i++) {
    const struct statement *s = &setup->board->script.statement[i];

    if (s->verb == VERB_OPTION)
      write_option(out, s->content.data, s->content.size);
  }
  for (size_t i = 0; i < setup->arguments.settings; i++) {
    const struct option_argument *setting = &setup->arguments.setting[i];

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

int capture_run(struct setup *setup) {
  double half = setup->arguments.interval / 2;
  struct scrubber scrubber = {0};
  struct buffer hidden;
  struct output output;
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);

  output_prepare(&output, setup->arguments.file);
  if (!out ||
      !recorder_init(&recorder, setup->machine,
                     setup->options.timeout < half ? setup->options.timeout
                                                   : half))
    fail(EXIT_FAILURE, "out of memory");
  write_heading(out, setup);

  struct collector *collector = make_reports(setup, &recorder);

  if (!recorder_end(&recorder, out, &hidden))
    print_warning("some files could not be captured");
  setup_stop(setup, collector);
  if (daemon_was_given_way())
    fputs("\n# " INCOMPLETE ".\n", out);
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
          setup->arguments.file);
  if (daemon_was_given_way())
    print_warning(INCOMPLETE
                  "; for a bug report, stop collectd or add --read-anyway");
  scrubber_free(&scrubber);
  buffer_free(&hidden);
  free(text);
  return EXIT_SUCCESS;
}
