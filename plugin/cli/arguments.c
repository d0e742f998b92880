#include "plugin/cli/arguments.h"

#include "plugin/cli/completion.h"
#include "plugin/cli/syntax.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void make_printable(char *text) {
  for (; *text; text++)
    if (*text < ' ' || *text > '~')
      *text = '?';
}

__attribute__((format(printf, 1, 0))) static void
print_message(const char *format, va_list list) {
  char text[2 * MESSAGE_SIZE];

  vsnprintf(text, sizeof text, format, list);
  make_printable(text);
  fprintf(stderr, "collectd-gpu: %s\n", text);
}

void print_warning(const char *format, ...) {
  va_list list;

  va_start(list, format);
  print_message(format, list);
  va_end(list);
}

void fail(int status, const char *format, ...) {
  va_list list;

  va_start(list, format);
  print_message(format, list);
  va_end(list);
  exit(status);
}

static struct option_argument *add_setting(struct arguments *a, const char *key,
                                           const char *value) {
  if (a->settings == COUNT_OF(a->setting))
    fail(EXIT_USAGE, "more than %zu options", COUNT_OF(a->setting));
  a->setting[a->settings] =
      (struct option_argument){{key, value}, value ? 2 : 1};
  return &a->setting[a->settings++];
}

static void add_option(struct arguments *a, char *text) {
  struct option_argument *setting = add_setting(a, strsep(&text, "="), NULL);

  if (!text)
    fail(EXIT_USAGE, "--option %s: expected KEY=VALUE", setting->word[0]);
  while (text && setting->words < COUNT_OF(setting->word))
    setting->word[setting->words++] = strsep(&text, ",");
  if (text)
    fail(EXIT_USAGE, "--option %s: more than %d values", setting->word[0],
         OPTION_VALUES_MAX);
}

static double number_in_range(const char *option, double minimum,
                              double maximum) {
  double number = options_parse_number(optarg);

  if (!(number >= minimum && number <= maximum))
    fail(EXIT_USAGE, "%s %s: expected a number from %g to %g", option, optarg,
         minimum, maximum);
  return number;
}

static unsigned whole_number(const char *option, double minimum,
                             double maximum) {
  double number = number_in_range(option, minimum, maximum);

  if (number != (unsigned)number)
    fail(EXIT_USAGE, "%s %s: expected a whole number", option, optarg);
  return (unsigned)number;
}

static enum format parse_format(const char *name) {
  for (enum format format = 0; format < FORMATS; format++)
    if (strcasecmp(name, format_names[format]) == 0)
      return format;
  fail(EXIT_USAGE, "--format %s: expected %s", name,
       flag_syntax[FLAG_FORMAT].help);
}

static void take_flag(struct arguments *a, enum flag flag) {
  switch (flag) {
  case FLAG_ROOT:
    a->root = optarg;
    break;
  case FLAG_CONFIG:
    a->config = optarg;
    break;
  case FLAG_OPTION:
    add_option(a, optarg);
    break;
  case FLAG_BOARD:
    a->board = optarg;
    break;
  case FLAG_TRUST_BOARD:
    a->trust_board = true;
    break;
  case FLAG_READ_ANYWAY:
    a->read_anyway = true;
    break;
  case FLAG_COLLECT:
    add_setting(a, "Collect", optarg);
    break;
  case FLAG_SKIP:
    add_setting(a, "Skip", optarg);
    break;
  case FLAG_DEVICE:
    add_setting(a, "Device", optarg);
    break;
  case FLAG_INTERVAL:
    a->interval = number_in_range("--interval", INTERVAL_MIN, 3600);
    break;
  case FLAG_WATCH:
    a->watch = true;
    break;
  case FLAG_COUNT:
    a->count = whole_number("--count", 1, 1e9);
    break;
  case FLAG_JSON:
    a->format = FORMAT_JSON;
    break;
  case FLAG_FORMAT:
    a->format = parse_format(optarg);
    break;
  case FLAG_MISSING:
    a->missing = true;
    break;
  case FLAG_FRAMES:
    a->frames = whole_number("--frames", 2, 1000);
    break;
  case FLAG_VERSION:
    puts("collectd-gpu " VERSION_TEXT);
    exit(EXIT_SUCCESS);
  default:
    print_help();
    exit(EXIT_SUCCESS);
  }
}

static enum command parse_command(const char *word) {
  int command = syntax_find(command_syntax, COMMANDS, word);
  char all[MESSAGE_SIZE];

  if (command >= 0)
    return (enum command)command;
  name_commands(all, FLAG_HELP);
  fail(EXIT_USAGE, "%s: no such command; there are %s", word, all);
}

/* `word` points into argv, so that the rest of it can become the program. */
static void take_word_argument(struct arguments *a, char **word,
                               unsigned position) {
  if (position == 0)
    a->command = parse_command(*word);
  else if (a->command == COMMAND_RUN)
    a->program = word;
  else if (a->command == COMMAND_CAPTURE && !a->file)
    a->file = *word;
  else if (a->command == COMMAND_EXPLAIN && a->names < NAMES_MAX)
    a->name[a->names++] = *word;
  else
    fail(EXIT_USAGE, "%s: one argument too many; see --help", *word);
}

static void check_arguments(const struct arguments *a,
                            const bool given[FLAGS]) {
  char takers[MESSAGE_SIZE];

  for (enum flag flag = 0; flag < FLAGS; flag++)
    if (given[flag] && !command_takes(a->command, flag)) {
      name_commands(takers, flag);
      fail(EXIT_USAGE, "--%s is for %s, not for %s", flag_syntax[flag].name,
           takers, command_syntax[a->command].name);
    }
  if (a->root && a->board)
    fail(EXIT_USAGE, "--root and --board cannot go together");
  if (given[FLAG_JSON] && given[FLAG_FORMAT])
    fail(EXIT_USAGE, "--json and --format cannot go together");
  if (a->command == COMMAND_CAPTURE && !a->file)
    fail(EXIT_USAGE, "capture needs the name of a file to write");
  if (a->command == COMMAND_RUN && !a->program)
    fail(EXIT_USAGE,
         "run needs a program, as in `collectd-gpu run -- ./application`");
}

/* What getopt returns for an argument that is not a flag, and for flags. */
enum { WORD = 1, FIRST_FLAG = 256 };

/* Returns what getopt_long() does, except that it exits after a mistake. */
static int next_argument(int argc, char **argv) {
  struct option options[FLAGS + 1] = {{0}};
  const char *typed = argv[optind];

  for (int flag = 0; flag < FLAGS; flag++)
    options[flag] = (struct option){
        flag_syntax[flag].name,
        flag_syntax[flag].operand ? required_argument : no_argument, NULL,
        FIRST_FLAG + flag};

  int found = getopt_long(argc, argv, "-:h", options, NULL);

  if (found == ':')
    fail(EXIT_USAGE, "%s needs a value; see --help", typed);
  if (found == '?')
    fail(EXIT_USAGE, "%s: no such option; see --help", typed);
  return found == 'h' ? FIRST_FLAG + FLAG_HELP : found;
}

void arguments_parse(struct arguments *a, int argc, char **argv) {
  bool given[FLAGS] = {0};
  unsigned words = 0;

  if (argc > 1 && strcmp(argv[1], COMPLETE_FLAG) == 0) {
    print_completions(argc - 2, argv + 2);
    exit(EXIT_SUCCESS);
  }
  *a = (struct arguments){.interval = 1};
  for (int found; !a->program && (found = next_argument(argc, argv)) != -1;) {
    if (found == WORD) {
      take_word_argument(a, &argv[optind - 1], words++);
    } else {
      take_flag(a, (enum flag)(found - FIRST_FLAG));
      given[found - FIRST_FLAG] = true;
    }
  }
  for (; !a->program && optind < argc; optind++)
    take_word_argument(a, &argv[optind], words++);
  check_arguments(a, given);
}
