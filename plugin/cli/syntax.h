/* The commands and their flags. The parser, --help and the shell's completion
 * all work from these tables. */
#ifndef GPU_CLI_SYNTAX_H
#define GPU_CLI_SYNTAX_H

#include "plugin/cli/arguments.h"

enum flag {
  FLAG_ROOT,
  FLAG_CONFIG,
  FLAG_OPTION,
  FLAG_HELP,
  FLAG_VERSION,
  FLAG_BOARD,
  FLAG_TRUST_BOARD,
  FLAG_COLLECT,
  FLAG_SKIP,
  FLAG_DEVICE,
  FLAG_INTERVAL,
  FLAG_READ_ANYWAY,
  FLAG_WATCH,
  FLAG_COUNT,
  FLAG_JSON,
  FLAG_FORMAT,
  FLAG_MISSING,
  FLAG_FRAMES,
  FLAGS
};

/* What follows a flag or a command. */
enum operand {
  OPERAND_NONE,
  OPERAND_FILE,
  OPERAND_DIRECTORY,
  OPERAND_GROUP,
  OPERAND_GPU,
  OPERAND_SETTING,
  OPERAND_SECONDS,
  OPERAND_NUMBER,
  OPERAND_FORMAT,
  OPERAND_NAMES,
  OPERAND_PROGRAM,
};

struct syntax {
  const char *name;
  enum operand operand;
  const char *help;
  unsigned commands; /* of a flag: a bit for each command that takes it */
};

extern const struct syntax command_syntax[COMMANDS];
extern const struct syntax flag_syntax[FLAGS];
extern const char *const format_names[FORMATS];

/* The position of `name` in one of those tables, or -1. */
int syntax_find(const struct syntax *table, size_t rows, const char *name);

static inline bool command_takes(enum command command, enum flag flag) {
  return flag_syntax[flag].commands & (1U << command);
}

/* Writes the commands that take the flag, as in "show and explain". */
void name_commands(char text[MESSAGE_SIZE], enum flag flag);

void print_help(void);

#endif
