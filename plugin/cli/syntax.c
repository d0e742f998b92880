#include "plugin/cli/syntax.h"

#include <stdio.h>
#include <string.h>

enum {
  SHOW = 1 << COMMAND_SHOW,
  EXPLAIN = 1 << COMMAND_EXPLAIN,
  CAPTURE = 1 << COMMAND_CAPTURE,
  TOP = 1 << COMMAND_TOP,
  RUN = 1 << COMMAND_RUN,
  MEASURING = SHOW | TOP | EXPLAIN | CAPTURE,
  ALL = (1 << COMMANDS) - 1,
};

const struct syntax command_syntax[COMMANDS] = {
    [COMMAND_SHOW] = {"show", OPERAND_NONE,
                      "each GPU and its values (the default)"},
    [COMMAND_TOP] = {"top", OPERAND_NONE,
                     "a live view of the GPUs and their processes"},
    [COMMAND_EXPLAIN] = {"explain", OPERAND_NAMES,
                         "where each value comes from, or why it is missing"},
    [COMMAND_CHECK] = {"check", OPERAND_NONE,
                       "test collectd's configuration against this machine"},
    [COMMAND_CAPTURE] = {"capture", OPERAND_FILE,
                         "save what the plugin reads, for a bug report"},
    [COMMAND_RUN] = {"run", OPERAND_PROGRAM,
                     "start a CUDA program with tracing"},
};

/* --help puts a heading wherever `commands` changes. */
const struct syntax flag_syntax[FLAGS] = {
    [FLAG_ROOT] = {"root", OPERAND_DIRECTORY,
                   "read the sys/ and proc/ under DIR", ALL},
    [FLAG_CONFIG] = {"config", OPERAND_FILE,
                     "take <Plugin gpu> from this collectd.conf", ALL},
    [FLAG_OPTION] = {"option", OPERAND_SETTING,
                     "set any option of <Plugin gpu>; commas separate values",
                     ALL},
    [FLAG_HELP] = {"help", OPERAND_NONE, "print this text", ALL},
    [FLAG_VERSION] = {"version", OPERAND_NONE, "print the version", ALL},
    [FLAG_BOARD] = {"board", OPERAND_FILE,
                    "read a board (a capture) instead of this machine",
                    ALL & ~RUN},
    [FLAG_TRUST_BOARD] =
        {"trust-board", OPERAND_NONE,
         "open that board even if it is over the limits on size", ALL & ~RUN},
    [FLAG_COLLECT] = {"collect", OPERAND_GROUP, "switch a group of values on",
                      ALL & ~RUN},
    [FLAG_SKIP] = {"skip", OPERAND_GROUP, "switch a group off", ALL & ~RUN},
    [FLAG_DEVICE] = {"device", OPERAND_GPU,
                     "read only this GPU: an instance or a bus address",
                     ALL & ~RUN},
    [FLAG_INTERVAL] = {"interval", OPERAND_SECONDS,
                       "the time between reports (1)", MEASURING},
    [FLAG_READ_ANYWAY] = {"read-anyway", OPERAND_NONE,
                          "make even the reads that disturb a running collectd",
                          MEASURING},
    [FLAG_WATCH] = {"watch", OPERAND_NONE, "print a report at every interval",
                    SHOW | EXPLAIN},
    [FLAG_COUNT] = {"count", OPERAND_NUMBER, "print N reports, and stop",
                    SHOW | EXPLAIN},
    [FLAG_JSON] = {"json", OPERAND_NONE,
                   "print each report as one line of JSON",
                   SHOW | EXPLAIN | CAPTURE},
    [FLAG_FORMAT] = {"format", OPERAND_FORMAT,
                     "table (the default), line, csv, influx or json", SHOW},
    [FLAG_MISSING] = {"missing", OPERAND_NONE,
                      "list only the values that are missing", EXPLAIN},
    [FLAG_FRAMES] = {"frames", OPERAND_NUMBER,
                     "the number of reports to capture (5)", CAPTURE},
};

const char *const format_names[FORMATS] = {[FORMAT_TABLE] = "table",
                                           [FORMAT_LINE] = "line",
                                           [FORMAT_CSV] = "csv",
                                           [FORMAT_INFLUX] = "influx",
                                           [FORMAT_JSON] = "json"};

int syntax_find(const struct syntax *table, size_t rows, const char *name) {
  for (size_t i = 0; i < rows; i++)
    if (strcmp(table[i].name, name) == 0)
      return (int)i;
  return -1;
}

void name_commands(char text[MESSAGE_SIZE], enum flag flag) {
  int left = __builtin_popcount(flag_syntax[flag].commands);
  size_t length = 0;

  for (enum command command = 0; command < COMMANDS; command++) {
    if (!command_takes(command, flag))
      continue;

    const char *separator = --left > 0 ? ", " : " and ";

    length +=
        (size_t)snprintf(text + length, MESSAGE_SIZE - length, "%s%s",
                         length ? separator : "", command_syntax[command].name);
  }
}

static void print_row(const char *dashes, const struct syntax *row) {
  static const char *const operands[] = {[OPERAND_NONE] = "",
                                         [OPERAND_FILE] = "FILE",
                                         [OPERAND_DIRECTORY] = "DIR",
                                         [OPERAND_GROUP] = "GROUP",
                                         [OPERAND_GPU] = "GPU",
                                         [OPERAND_SETTING] = "KEY=VALUE",
                                         [OPERAND_SECONDS] = "SECONDS",
                                         [OPERAND_NUMBER] = "N",
                                         [OPERAND_FORMAT] = "FORMAT",
                                         [OPERAND_NAMES] = "[NAME]...",
                                         [OPERAND_PROGRAM] = "-- PROGRAM..."};
  enum { HELP_COLUMN = 22 };
  int width = printf("  %s%s %s", dashes, row->name, operands[row->operand]);

  printf("%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void print_help(void) {
  char commands[MESSAGE_SIZE];

  puts("Usage: collectd-gpu [COMMAND] [OPTION]...\n"
       "Reads this machine's GPUs exactly as collectd's gpu plugin does.\n"
       "\n"
       "Commands:");
  for (enum command command = 0; command < COMMANDS; command++)
    print_row("", &command_syntax[command]);
  for (enum flag flag = 0; flag < FLAGS; flag++) {
    unsigned takers = flag_syntax[flag].commands;

    name_commands(commands, flag);
    if (flag == 0 || takers != flag_syntax[flag - 1].commands)
      printf("\nOptions of %s:\n", takers == ALL ? "every command" : commands);
    print_row("--", &flag_syntax[flag]);
  }
}
