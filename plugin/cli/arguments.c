#include "plugin/cli/arguments.h"

#include "sources/util/parse.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: collectd-gpu [OPTION]... [COMMAND]\n"
    "Reads this machine's GPUs exactly as collectd's gpu plugin does.\n"
    "\n"
    "Commands:\n"
    "  show            each GPU and its values (the default)\n"
    "  explain         where each value comes from, or why it is missing\n"
    "  capture FILE    save what the plugin reads, as a board for a bug "
    "report\n"
    "\n"
    "Options:\n"
    "  --root DIR      read the sys/ and proc/ under DIR\n"
    "  --board FILE    read a board (a capture) instead of this machine\n"
    "  --trust-board   open that board even if it is over the limits on size\n"
    "  --read-anyway   make even the reads that disturb a running collectd\n"
    "  --watch         show again at every interval\n"
    "  --json          print each report as one line of JSON\n"
    "  --interval S    seconds between reports (1)\n"
    "  --frames N      reports to capture (5)\n"
    "  --collect GROUP, --skip GROUP, --device GPU\n"
    "                  as Collect, Skip and Device in <Plugin gpu>\n"
    "  --option KEY=VALUE[,VALUE]...\n"
    "                  any other option of <Plugin gpu>\n"
    "  --help, --version\n";

void make_printable(char *text) {
  for (; *text; text++)
    if (*text < ' ' || *text > '~')
      *text = '?';
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format,
                                                             va_list list) {
  char text[2 * MESSAGE_SIZE];

  vsnprintf(text, sizeof text, format, list);
  make_printable(text);
  fprintf(stderr, "collectd-gpu: %s\n", text);
}

void print_warning(const char *format, ...) {
  va_list list;

  va_start(list, format);
  print_line(format, list);
  va_end(list);
}

void fail(int status, const char *format, ...) {
  va_list list;

  va_start(list, format);
  print_line(format, list);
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

static void take_option(struct arguments *a, int option, const char *typed) {
  switch (option) {
  case 'r':
    a->root = optarg;
    break;
  case 'b':
    a->board = optarg;
    break;
  case 'C':
    a->config = optarg;
    break;
  case 't':
    a->trust_board = true;
    break;
  case 'a':
    a->read_anyway = true;
    break;
  case 'w':
    a->watch = true;
    break;
  case 'j':
    a->json = true;
    break;
  case 'i':
    a->interval = number_in_range("--interval", INTERVAL_MIN, 3600);
    break;
  case 'f':
    a->frames = (unsigned)number_in_range("--frames", 2, 1000);
    if (a->frames != options_parse_number(optarg))
      fail(EXIT_USAGE, "--frames %s: expected a whole number", optarg);
    break;
  case 'c':
    add_setting(a, "Collect", optarg);
    break;
  case 's':
    add_setting(a, "Skip", optarg);
    break;
  case 'd':
    add_setting(a, "Device", optarg);
    break;
  case 'o':
    add_option(a, optarg);
    break;
  case 'h':
    fputs(usage, stdout);
    exit(EXIT_SUCCESS);
  case 'v':
    puts("collectd-gpu " VERSION_TEXT);
    exit(EXIT_SUCCESS);
  case ':':
    fail(EXIT_USAGE, "%s needs a value; see --help", typed);
  default:
    fail(EXIT_USAGE, "%s: no such option; see --help", typed);
  }
}

static void take_word_argument(struct arguments *a, const char *word,
                               unsigned position) {
  if (position == 0) {
    int command =
        name_index(NAMES("show", "explain", "capture", "top", "check"), word);

    if (command < 0)
      fail(EXIT_USAGE,
           "%s: no such command; there are show, explain, capture, top, check",
           word);
    a->command = (enum command)command;
  } else if (position == 1 && a->command == COMMAND_CAPTURE) {
    a->file = word;
  } else {
    fail(EXIT_USAGE, "%s: one argument too many; see --help", word);
  }
}

void arguments_parse(struct arguments *a, int argc, char **argv) {
  static const struct option options[] = {
      {"root", required_argument, NULL, 'r'},
      {"board", required_argument, NULL, 'b'},
      {"config", required_argument, NULL, 'C'},
      {"trust-board", no_argument, NULL, 't'},
      {"read-anyway", no_argument, NULL, 'a'},
      {"watch", no_argument, NULL, 'w'},
      {"json", no_argument, NULL, 'j'},
      {"interval", required_argument, NULL, 'i'},
      {"frames", required_argument, NULL, 'f'},
      {"collect", required_argument, NULL, 'c'},
      {"skip", required_argument, NULL, 's'},
      {"device", required_argument, NULL, 'd'},
      {"option", required_argument, NULL, 'o'},
      {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'v'},
      {0}};
  enum { WORD = 1 }; /* what getopt calls an argument that is not an option */
  unsigned words = 0;

  *a = (struct arguments){.interval = 1};
  for (int at = 1, option;
       (option = getopt_long(argc, argv, "-:h", options, NULL)) != -1;
       at = optind) {
    if (option == WORD)
      take_word_argument(a, optarg, words++);
    else
      take_option(a, option, argv[at]);
  }
  for (; optind < argc; optind++)
    take_word_argument(a, argv[optind], words++);

  if (a->root && a->board)
    fail(EXIT_USAGE, "--root and --board cannot go together");
  if (a->command == COMMAND_CAPTURE && !a->file)
    fail(EXIT_USAGE, "capture needs the name of a file to write");
  if (a->command == COMMAND_CAPTURE ? a->watch : a->frames > 0)
    fail(EXIT_USAGE, "--frames is for capture, and --watch for the others");
}
