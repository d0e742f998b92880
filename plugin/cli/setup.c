#include "plugin/cli/setup.h"

#include "plugin/board/limits.h"
#include "plugin/check/options_from_config.h"
#include "sources/core/registry.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void set_option(struct options *options, const char *const *word,
                       size_t words) {
  char error_text[MESSAGE_SIZE];

  if (!options_set(options, word[0], word + 1, words - 1, error_text))
    fail(EXIT_USAGE, "%s", error_text);
}

/* In a build directory, the bridges are next to the command. */
static void prefer_bridges_next_to_command(struct options *options) {
  char path[PATH_SIZE] = "";

  if (readlink("/proc/self/exe", path, PATH_SIZE - 2 * NAME_SIZE) <= 0)
    return;
  memcpy(strrchr(path, '/'), "/bridges", sizeof "/bridges");
  if (access(path, X_OK) == 0)
    text_copy(options->settings.bridge_dir, PATH_SIZE, path);
}

static void set_root(struct options *options, const char *root) {
  char error_text[MESSAGE_SIZE];
  char sys[ROOT_SIZE + sizeof "/sys"];

  if (!options_set(options, "Root", &root, 1, error_text))
    fail(EXIT_FAILURE, "%s: no such directory", root);
  snprintf(sys, sizeof sys, "%s/sys", options->root);
  if (access(sys, F_OK) != 0)
    fail(EXIT_FAILURE, "%s: %s; --root takes the directory that holds sys/",
         sys, strerror(errno));
}

void setup_configure(struct setup *setup) {
  const struct arguments *arguments = &setup->arguments;
  struct options *options = &setup->options;
  char error_text[MESSAGE_SIZE];

  /* `check` must have the options that the plugin would have, and no others. */
  bool checks = arguments->command == COMMAND_CHECK;

  if (!registry_check(error_text))
    fail(EXIT_FAILURE, "%s", error_text);
  options_init(options);
  if (!checks)
    prefer_bridges_next_to_command(options);
  if (arguments->root)
    set_root(options, arguments->root);
  boards_are_trusted = arguments->trust_board;
  if (arguments->board) {
    setup->board = board_load(arguments->board, error_text);
    if (!setup->board ||
        (!checks && !board_options(setup->board, options, error_text)))
      fail(EXIT_FAILURE, "%s: %s", arguments->board, error_text);
  }
  options_from_config(setup);
  for (size_t i = 0; i < arguments->settings; i++)
    set_option(options, arguments->setting[i].word,
               arguments->setting[i].words);
  if (arguments->command == COMMAND_CAPTURE)
    copy_config_to_arguments(setup);

  /* A board does not change between its frames, so one sample is enough. */
  if (setup->board || arguments->command == COMMAND_CAPTURE)
    options->sample_interval = INFINITY;
  setup->machine = setup->board ? &setup->board->machine
                                : host_init(&setup->host, options->root);
}

void setup_stop(struct setup *setup, struct collector *collector) {
  if (setup->board)
    board_release(setup->board);
  collector_destroy(collector);
}
