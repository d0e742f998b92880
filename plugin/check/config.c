/* Checked against cf_read() in collectd's src/daemon/configfile.c, and
 * plugin_load() in plugin.c. collectd acts on each line in turn. So the plugin
 * gets the Interval that is in force when it is first loaded, and only the
 * blocks that come after that.
 *
 * What is inside other plugins' blocks is not judged. */
#include "plugin/check/config.h"

#include "plugin/check/apply.h"
#include "plugin/check/choices.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_INTERVAL 10

/* Each takes exactly one value. */
#define GLOBAL_OPTIONS                                                         \
  "AutoLoadPlugin, BaseDir, CollectInternalStats, FQDNLookup, Hostname, "      \
  "Interval, MaxReadInterval, PIDFile, PluginDir, PostCacheChain, "            \
  "PreCacheChain, ReadThreads, Timeout, WriteQueueLimitHigh, "                 \
  "WriteQueueLimitLow, WriteThreads"
#define OTHER_KEYS "Chain, Include, LoadPlugin, Plugin, TypesDB"
#define LOAD_OPTIONS "FlushInterval, FlushTimeout, Globals, Interval"

#define MOVE_TO_PLUGIN_BLOCK "move it into <Plugin gpu>"

/* What collectd knows when it has come to some line. */
struct reading {
  struct config *config;
  struct findings *findings;
  double interval;
  const struct item *last_interval, *plugin_dir;
  bool auto_load;
  bool has_own_interval; /* the plugin has, from its <LoadPlugin> */
};

static bool names_plugin(const struct item *item) {
  return strcasecmp(item->value[0], "gpu") == 0;
}

/* Other plugins' names are not known here, but for the two that look alike.
 * Without quotes, the package's name is read as "collectd" and "gpu". */
static void check_plugin_name(struct reading *r, const struct item *item) {
  const char *name = item->value[0];

  if (is_choice(name, "gpu.so, collectd, collectd-gpu, collectd_gpu") ||
      (spelling_distance(name, "gpu") == 1 && !is_choice(name, "cpu, gps")))
    set_cure(add_finding(r->findings, FINDING_PROBLEM, item->place,
                         "%s \"%s\": collectd has no such plugin", item->key,
                         name),
             "write gpu, if that is what you meant");
}

static int is_plugin_file(const struct dirent *entry) {
  return strcasecmp(entry->d_name, "gpu.so") == 0;
}

/* collectd does not follow a link to a plugin. Its default directory is built
 * into it, so only one that PluginDir names can be checked. */
static void check_plugin_file(struct reading *r, const struct item *load) {
  const char *dir = r->plugin_dir->value[0];
  char named_at[MESSAGE_SIZE];
  struct dirent **entry = NULL;
  int count = scandir(dir, &entry, is_plugin_file, NULL);
  bool found = count < 0 && errno == EACCES;

  for (int i = 0; i < count; i++) {
    found |= entry[i]->d_type == DT_REG || entry[i]->d_type == DT_UNKNOWN;
    free(entry[i]);
  }
  free(entry);
  if (found)
    return;
  place_text(named_at, r->plugin_dir->place);
  set_cure(add_finding(r->findings, FINDING_PROBLEM, load->place,
                       "collectd will not start: gpu.so is %s %s",
                       count > 0 ? "not a regular file in" : "not in", dir),
           "copy gpu.so there, or change PluginDir at %s", named_at);
}

static void load_plugin(struct reading *r, const struct item *item,
                        const struct item *interval) {
  struct config *config = r->config;

  config->load = item;
  config->interval = interval ? strtod(interval->value[0], NULL) : r->interval;
  r->has_own_interval = interval != NULL;
  if (r->plugin_dir)
    check_plugin_file(r, item);
}

/* Returns the last Interval of a <LoadPlugin gpu> that collectd accepts. */
static const struct item *read_load_options(struct reading *r,
                                            const struct item *block) {
  const struct item *interval = NULL;

  for (const struct item *option = block + 1; option < item_after(block);
       option = item_after(option)) {
    if (!is_choice(option->key, LOAD_OPTIONS)) {
      struct finding *finding = add_finding(
          r->findings, FINDING_PROBLEM, option->place,
          "%.64s: collectd ignores this in <LoadPlugin gpu>", option->key);

      if (is_plugin_option(option->key))
        set_cure(finding, MOVE_TO_PLUGIN_BLOCK);
      else
        set_cure_from_choices(finding, option->key, LOAD_OPTIONS);
    } else if (!item_is(option, "Interval")) {
      continue;
    } else if (option->values == 1 && option->first_type == TOKEN_NUMBER &&
               strtod(option->value[0], NULL) > 0) {
      interval = option;
    } else {
      set_cure(add_finding(r->findings, FINDING_PROBLEM, option->place,
                           "collectd ignores this Interval"),
               "write a number of seconds above 0, with no unit or quotes");
    }
  }
  return interval;
}

static void report_lost_interval(struct reading *r, const struct item *interval,
                                 const char *cure) {
  char loaded_at[MESSAGE_SIZE];

  if (strtod(interval->value[0], NULL) == r->config->interval)
    return;
  place_text(loaded_at, r->config->load->place);
  set_cure(add_finding(r->findings, FINDING_PROBLEM, interval->place,
                       "Interval %.64s is lost: the plugin was already loaded "
                       "at %s, with an interval of %g s",
                       interval->value[0], loaded_at, r->config->interval),
           "%s", cure);
}

static void read_load(struct reading *r, const struct item *item) {
  if (!item_has_one_string(item)) {
    set_cure(add_finding(r->findings, FINDING_FATAL, item->place,
                         "collectd will not start: LoadPlugin takes one name"),
             item->needs_quotes
                 ? "write the name alone, as in LoadPlugin gpu; collectd "
                   "splits a bare value at punctuation"
                 : "write one line for each plugin, as in LoadPlugin gpu");
    return;
  }
  if (!names_plugin(item)) {
    check_plugin_name(r, item);
    return;
  }

  const struct item *interval = read_load_options(r, item);

  if (!r->config->load)
    load_plugin(r, item, interval);
  else if (interval)
    report_lost_interval(r, interval,
                         "keep only this <LoadPlugin gpu>, and put it before "
                         "any <Plugin gpu>");
}

static void read_plugin_block(struct reading *r, const struct item *block) {
  struct config *config = r->config;

  if (!item_begins_with_string(block)) {
    set_cure(add_finding(r->findings, FINDING_FATAL, block->place,
                         "collectd will not start: <Plugin> has no name"),
             "name the plugin, as in <Plugin gpu>");
    return;
  }
  if (!names_plugin(block)) {
    check_plugin_name(r, block);
    return;
  }
  if (!config->load && r->auto_load)
    load_plugin(r, block, NULL);
  if (!config->load)
    set_cure(add_finding(r->findings, FINDING_PROBLEM, block->place,
                         "collectd ignores this block, because the plugin has "
                         "not been loaded yet"),
             "put LoadPlugin gpu before it; files are read in order of name");
  if (block->values > 1)
    set_cure(add_finding(r->findings, FINDING_FATAL, block->place,
                         "<Plugin gpu> takes no second name"),
             "remove the name, and select GPUs with Device");

  for (const struct item *option = block + 1; option < item_after(block);
       option = item_after(option)) {
    config->line = allocated(array_grow(
        config->line, config->lines, &config->capacity, sizeof *config->line));
    config->line[config->lines++] = (struct config_line){option, !config->load};
  }
}

static void read_interval(struct reading *r, const struct item *item) {
  char *end;
  double seconds = strtod(item->value[0], &end);
  bool valid = !*end && seconds > 0;

  r->interval = valid ? seconds : DEFAULT_INTERVAL;
  r->last_interval = valid ? item : NULL;
  if (!valid)
    set_cure(add_finding(r->findings, FINDING_PROBLEM, item->place,
                         "Interval \"%.64s\": collectd uses %d s instead",
                         item->value[0], DEFAULT_INTERVAL),
             "write a number of seconds above 0, with no unit");
}

static void read_global_option(struct reading *r, const struct item *item) {
  if (item->values != 1)
    set_cure(add_finding(r->findings, FINDING_FATAL, item->place,
                         "collectd will not start: %s takes one value",
                         item->key),
             "put text in double quotes, and write a fraction as 0.5");
  else if (item_is(item, "Interval"))
    read_interval(r, item);
  else if (item_is(item, "AutoLoadPlugin"))
    r->auto_load = is_choice(item->value[0], "true, yes, on");
  else if (item_is(item, "PluginDir"))
    r->plugin_dir = item;
  else if (item_is(item, "Timeout") && strtol(item->value[0], NULL, 10) < 2)
    set_cure(add_finding(r->findings, FINDING_PROBLEM, item->place,
                         "collectd will not start: its own Timeout counts "
                         "intervals, and must be 2 or more"),
             "if you meant the plugin's Timeout, " MOVE_TO_PLUGIN_BLOCK);
}

static void report_unknown_key(struct reading *r, const struct item *item) {
  struct finding *finding = add_finding(
      r->findings, FINDING_PROBLEM, item->place,
      "%.64s: collectd has no such %s, and ignores it without a message",
      item->key, item->inner ? "block" : "option");

  if (is_plugin_option(item->key))
    set_cure(finding, MOVE_TO_PLUGIN_BLOCK);
  else
    set_cure_from_choices(finding, item->key,
                          item->inner ? "Chain, Include, LoadPlugin, Plugin"
                                      : GLOBAL_OPTIONS ", " OTHER_KEYS);
}

void config_interpret(struct config *config) {
  struct reading r = {config, &config->findings, DEFAULT_INTERVAL};
  const struct items *items = &config->files.items;

  for (size_t i = 0; i < items->count; i += 1 + items->item[i].inner) {
    const struct item *item = &items->item[i];

    if (item_is(item, "LoadPlugin"))
      read_load(&r, item);
    else if (item_is(item, "Plugin"))
      read_plugin_block(&r, item);
    else if (item->inner == 0 && is_choice(item->key, GLOBAL_OPTIONS))
      read_global_option(&r, item);
    else if (!is_choice(item->key, OTHER_KEYS))
      report_unknown_key(&r, item);
  }
  if (!config->load)
    config->interval = r.interval;
  else if (r.last_interval && !r.has_own_interval)
    report_lost_interval(&r, r.last_interval,
                         "move it above that line, or into <LoadPlugin gpu>");
}
