/* The command line. */
#ifndef GPU_ARGUMENTS_H
#define GPU_ARGUMENTS_H

#include "plugin/collector/options.h"

#define INTERVAL_MIN 0.1 /* seconds */

enum command {
  COMMAND_SHOW,
  COMMAND_EXPLAIN,
  COMMAND_CAPTURE,
  COMMAND_TOP,
  COMMAND_CHECK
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
  bool trust_board, read_anyway, watch, json;
  double interval;
  unsigned frames;
  struct option_argument setting[OPTION_VALUES_MAX];
  size_t settings;
};

/* Exits after --help or --version, and if an argument is wrong. */
void arguments_parse(struct arguments *arguments, int argc, char **argv);

/* Replaces each byte that is not printable ASCII with "?", so that text from a
 * board cannot send commands to a terminal. */
void make_printable(char *text);

/* Both print one line, with only printable text in it. fail() then exits. */
void print_warning(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail(int status, const char *format, ...) PRINTF_LIKE(2);

enum { EXIT_USAGE = 2 };

#endif
