/* The command line. */
#ifndef GPU_ARGUMENTS_H
#define GPU_ARGUMENTS_H

#include "plugin/collector/options.h"

#define INTERVAL_MIN 0.1 /* seconds */

enum { NAMES_MAX = 64 };

enum command {
  COMMAND_SHOW,
  COMMAND_TOP,
  COMMAND_EXPLAIN,
  COMMAND_CHECK,
  COMMAND_CAPTURE,
  COMMAND_RUN,
  COMMANDS
};

enum format {
  FORMAT_TABLE,
  FORMAT_LINE,
  FORMAT_CSV,
  FORMAT_INFLUX,
  FORMAT_JSON,
  FORMATS
};

/* An option of the plugin, as KEY and its values. */
struct option_argument {
  const char *word[1 + OPTION_VALUES_MAX];
  size_t words;
};

struct arguments {
  enum command command;
  const char *file; /* where `capture` writes */
  const char *root, *board;
  const char *config; /* collectd's configuration file */
  bool trust_board, read_anyway, watch, missing;
  enum format format;
  double interval;
  unsigned frames, count;      /* 0 if not given */
  const char *name[NAMES_MAX]; /* what `explain` is asked about */
  size_t names;
  char **program; /* what `run` starts, with its arguments and a NULL */
  struct option_argument setting[OPTION_VALUES_MAX];
  size_t settings;
};

/* Exits after --help, --version or a completion, and if an argument is wrong.
 */
void arguments_parse(struct arguments *arguments, int argc, char **argv);

/* Replaces each byte that is not printable ASCII with "?", so that text from a
 * board cannot send commands to a terminal. */
void make_printable(char *text);

/* Both print one line, with only printable text in it. fail() then exits. */
void print_warning(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail(int status, const char *format, ...) PRINTF_LIKE(2);

enum { EXIT_USAGE = 2 };

#endif
