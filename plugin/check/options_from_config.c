#include "plugin/check/options_from_config.h"

#include "plugin/check/apply.h"
#include "plugin/check/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char *default_path(void) {
  static const char *const paths[] = {
      "/etc/collectd/collectd.conf",     /* Debian and Ubuntu */
      "/etc/collectd.conf",              /* Yocto, Buildroot and Fedora */
      "/opt/collectd/etc/collectd.conf", /* collectd's own `make install` */
  };

  for (size_t i = 0; i < COUNT_OF(paths); i++)
    if (access(paths[i], F_OK) == 0 || errno == EACCES)
      return paths[i];
  return NULL;
}

/* This machine's Device lines would hide the GPUs of a board or another root.
 * So `top` then reads a configuration only if one is named. */
static const char *choose_file(const struct arguments *arguments) {
  if (arguments->config)
    return arguments->config;
  if (arguments->command == COMMAND_TOP)
    return arguments->board || arguments->root ? NULL : default_path();
  if (arguments->command != COMMAND_CHECK)
    return NULL;

  const char *path = default_path();

  if (!path)
    fail(EXIT_FAILURE, "found neither /etc/collectd/collectd.conf nor "
                       "/etc/collectd.conf; name the file with --config");
  return path;
}

static bool has_flag(const struct arguments *arguments, const char *key) {
  for (size_t i = 0; i < arguments->settings; i++)
    if (strcasecmp(arguments->setting[i].word[0], key) == 0)
      return true;
  return false;
}

/* The plugin refuses a GPU or a name that is in two aliases. */
static bool clashes(const struct item *line, const char *gpu,
                    const char *name) {
  return line->values == 2 && (strcasecmp(line->value[0], gpu) == 0 ||
                               strcmp(line->value[1], name) == 0);
}

static bool alias_is_taken(const struct setup *setup, size_t board_aliases,
                           const struct item *line) {
  bool taken = false;

  for (size_t i = 0; i < board_aliases; i++)
    taken |= clashes(line, setup->options.alias[i].gpu,
                     setup->options.alias[i].name);
  for (size_t i = 0; i < setup->arguments.settings; i++) {
    const struct option_argument *flag = &setup->arguments.setting[i];

    taken |= flag->words == 3 && strcasecmp(flag->word[0], "Alias") == 0 &&
             clashes(line, flag->word[1], flag->word[2]);
  }
  return taken;
}

/* Other options need no such care, since their last value wins. If --device
 * only added to the file, IgnoreSelected would hide the GPU that it names. */
static bool is_overridden(const struct setup *setup, size_t board_aliases,
                          const struct item *line) {
  const struct arguments *arguments = &setup->arguments;

  if (item_is(line, "Root"))
    return arguments->root || arguments->board || has_flag(arguments, "Root");
  if (item_is(line, "Device") || item_is(line, "IgnoreSelected"))
    return has_flag(arguments, "Device");
  return item_is(line, "Alias") && alias_is_taken(setup, board_aliases, line);
}

/* A file that never loads the plugin is probably one part of a configuration,
 * so its blocks are used. */
static void apply_lines(struct setup *setup) {
  static struct options unused;
  struct config *config = setup->config;
  size_t board_aliases = setup->options.aliases;

  for (size_t i = 0; i < config->lines; i++) {
    struct config_line *line = &config->line[i];

    if (is_overridden(setup, board_aliases, line->item))
      continue;
    line->applied = !line->ignored || !config->load;
    apply_line(line->applied ? &setup->options : &unused, line->item,
               &config->findings);
  }
}

static void warn_of_findings(const struct findings *findings,
                             enum finding_level at_least) {
  char place[MESSAGE_SIZE];

  for (size_t i = 0; i < findings->count; i++) {
    const struct finding *finding = &findings->item[i];

    place_text(place, finding->place);
    if (finding->level >= at_least)
      print_warning("%s: %s; %s", place, finding->problem, finding->cure);
  }
}

void options_from_config(struct setup *setup) {
  const struct arguments *arguments = &setup->arguments;
  static struct config config;
  const struct findings *findings = &config.findings;
  const char *path = choose_file(arguments);

  if (!path)
    return;
  setup->config = &config;
  config.path = path;
  config_files_read(&config.files, path, &config.findings);
  config_interpret(&config);
  apply_lines(setup);
  if (arguments->command == COMMAND_CHECK)
    return;

  warn_of_findings(findings,
                   arguments->config ? FINDING_PROBLEM : FINDING_FATAL);
  if (findings_count(findings, FINDING_FATAL) == 0)
    return;
  if (arguments->config)
    exit(EXIT_FAILURE);
  snprintf(setup->config_warning, sizeof setup->config_warning,
           "collectd's configuration is unreadable or wrong; run "
           "collectd-gpu check");
}

void copy_config_to_arguments(struct setup *setup) {
  struct arguments *arguments = &setup->arguments;
  const struct config *config = setup->config;
  size_t at = 0;

  for (size_t i = 0; config && i < config->lines; i++) {
    const struct item *line = config->line[i].item;
    struct option_argument *setting = &arguments->setting[at];

    if (!config->line[i].applied)
      continue;
    if (arguments->settings == COUNT_OF(arguments->setting))
      fail(EXIT_FAILURE,
           "a capture takes at most %zu options; join the Device lines",
           COUNT_OF(arguments->setting));
    memmove(setting + 1, setting,
            (arguments->settings++ - at++) * sizeof *setting);
    *setting = (struct option_argument){{line->key}, 1 + line->values};
    memcpy(setting->word + 1, line->value, line->values * sizeof *line->value);
  }
}
