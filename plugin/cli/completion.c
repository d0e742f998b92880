#include "plugin/cli/completion.h"

#include "plugin/cli/syntax.h"
#include "sources/util/parse.h"

#include <stdio.h>
#include <string.h>

/* What the words before the cursor have settled. */
struct position {
  int command; /* -1 if none has been typed */
  unsigned operands;
  enum operand of_flag; /* what the flag before the cursor still needs */
  int program;          /* where the program of `run` begins, or 0 */
};

/* bash splits words at "=" and ":", as in --option=Timeout=3 and 0000:03:00.0.
 */
static bool is_separator(const char *word) {
  return strcmp(word, "=") == 0 || strcmp(word, ":") == 0;
}

static void take_word_before(struct position *at, const char *word, int place) {
  if (is_separator(word)) {
    at->of_flag = at->of_flag ? at->of_flag : OPERAND_SETTING;
  } else if (at->of_flag) {
    at->of_flag = OPERAND_NONE;
  } else if (strcmp(word, "--") == 0) {
    at->program = at->command == COMMAND_RUN ? place + 1 : 0;
  } else if (starts_with(word, "--")) {
    int flag = syntax_find(flag_syntax, FLAGS, word + 2);

    at->of_flag = flag < 0 ? OPERAND_NONE : flag_syntax[flag].operand;
  } else if (at->command < 0) {
    at->command = syntax_find(command_syntax, COMMANDS, word);
  } else if (at->command == COMMAND_RUN) {
    at->program = place;
  } else {
    at->operands++;
  }
}

static void offer(const char *typed, const char *word) {
  if (starts_with(word, typed))
    puts(word);
}

static void offer_groups(const char *typed) {
  for (enum group group = 0; group < GROUP_COUNT; group++)
    offer(typed, groups[group].name);
}

/* A name with a label is offered as far as its "*". */
static void offer_names(const char *typed) {
  char identifier[2 * NAME_SIZE];

  for (enum metric metric = M_NONE + 1; metric != METRIC_COUNT; metric++) {
    const char *name = catalogue[metric].name;

    snprintf(identifier, sizeof identifier, "%s-%.*s", kind_of(metric)->type,
             (int)strcspn(name, "*"), name);
    offer(typed, identifier);
  }
  offer_groups(typed);
}

static void offer_flags(const char *typed, int command) {
  char word[NAME_SIZE];

  for (enum flag flag = 0; flag < FLAGS; flag++) {
    snprintf(word, sizeof word, "--%s", flag_syntax[flag].name);
    if (command < 0 || command_takes((enum command)command, flag))
      offer(typed, word);
  }
}

static void offer_operands(const char *typed, enum operand operand) {
  if (operand == OPERAND_FILE)
    puts(":files");
  if (operand == OPERAND_DIRECTORY)
    puts(":directories");
  if (operand == OPERAND_GROUP)
    offer_groups(typed);
  if (operand == OPERAND_NAMES)
    offer_names(typed);
  for (enum format i = 0; operand == OPERAND_FORMAT && i < FORMATS; i++)
    offer(typed, format_names[i]);
}

void print_completions(int count, char **words) {
  const char *typed = count > 0 ? words[count - 1] : "";
  struct position at = {.command = -1};

  for (int i = 0; i < count - 1 && !at.program; i++)
    take_word_before(&at, words[i], i + 1);

  if (at.program)
    printf(":program %d\n", at.program);
  else if (at.of_flag)
    offer_operands(strcmp(typed, "=") == 0 ? "" : typed, at.of_flag);
  else if (typed[0] == '-')
    offer_flags(typed, at.command);
  else if (at.command == COMMAND_RUN)
    printf(":program %d\n", count);
  else if (at.command < 0)
    for (enum command command = 0; command < COMMANDS; command++)
      offer(typed, command_syntax[command].name);
  else if (at.operands == 0 || at.command == COMMAND_EXPLAIN)
    offer_operands(typed, command_syntax[at.command].operand);
}
