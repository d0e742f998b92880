#include "plugin/collector/options.h"

#include "plugin/collector/pattern.h"
#include "sources/core/registry.h"
#include "sources/util/label.h"
#include "sources/util/parse.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

struct plugin_option {
  const char *key;
  size_t values; /* how many values one call of `set` takes */
  bool repeats;  /* a line may have values for several calls */
  bool (*set)(struct options *o, const char *const *value);
  const char *expected;
  bool device_is_optional; /* if it is left out, `set` gets NULL for it */
};

double options_parse_number(const char *text) {
  char strict[NAME_SIZE] = "0";

  text += strspn(text, " \t");
  text += *text == '+';
  if (!text_copy(strict + (*text == '.'), sizeof strict - 1, text) ||
      strcmp(text, ".") == 0)
    return NAN;

  char *point = strrchr(strict, '.');

  if (point && point == strchr(strict, '.') && at_end(point + 1))
    *point = '\0';
  return parse_number(strict);
}

static bool set_path(char *path, size_t size, const char *value) {
  return value[0] == '/' && text_copy(path, size, value);
}

static bool set_name(char name[NAME_SIZE], const char *value) {
  return *value && !strchr(value, '/') && text_copy(name, NAME_SIZE, value);
}

/* collectd turns an address without quotes into several numbers. */
static bool may_name_gpu(const char *value) {
  return *value && isnan(parse_number(value));
}

static bool set_seconds(double *seconds, const char *value) {
  *seconds = options_parse_number(value);
  return *seconds >= 0.01 && *seconds <= 86400;
}

static bool set_flag(bool *flag, const char *value, const char *const *no,
                     const char *const *yes) {
  char word[LABEL_SIZE];

  label_fold(word, value);
  *flag = name_index(yes, word) >= 0;
  return *flag || name_index(no, word) >= 0;
}

/* Resolved now, because collectd changes directory before the first read. */
static bool set_root(struct options *o, const char *const *value) {
  char *path = realpath(*value, NULL);
  struct stat status;
  bool valid = path && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
               text_copy(o->root, ROOT_SIZE, strcmp(path, "/") ? path : "");

  free(path);
  return valid;
}

static bool add_pattern(struct options *o, struct selector *selector,
                        const char *value) {
  size_t length = strlen(value);

  if (length < 3 || value[length - 1] != '/' || o->patterns == PATTERNS_MAX)
    return false;
  text_copy(selector->pattern, length - 1, value + 1);
  selector->is_pattern = pattern_is_valid(selector->pattern);
  o->patterns++;
  return selector->is_pattern;
}

static bool add_device(struct options *o, const char *const *value) {
  struct selector *selector =
      o->selectors < GPUS_MAX ? calloc(1, sizeof *selector) : NULL;

  if (!selector)
    return false;
  o->selector[o->selectors++] = selector;
  return may_name_gpu(*value) && text_copy(selector->text, NAME_SIZE, *value) &&
         (**value != '/' || add_pattern(o, selector, *value));
}

static bool set_ignore_selected(struct options *o, const char *const *value) {
  return set_flag(&o->ignore_selected, *value, NAMES("false", "no", "off"),
                  NAMES("true", "yes", "on"));
}

static bool add_alias(struct options *o, const char *const *value) {
  struct alias alias;

  if (o->aliases == GPUS_MAX || !may_name_gpu(value[0]) ||
      !set_name(alias.gpu, value[0]) || !set_name(alias.name, value[1]) ||
      !label_is_plain(alias.name) || strcmp(alias.name, "host") == 0)
    return false;
  for (size_t i = 0; i < o->aliases; i++)
    if (strcasecmp(o->alias[i].gpu, alias.gpu) == 0 ||
        strcmp(o->alias[i].name, alias.name) == 0)
      return false;
  o->alias[o->aliases++] = alias;
  return true;
}

static uint64_t switchable_group(const char *name) {
  for (enum group g = G_HEALTH + 1; g < GROUP_COUNT; g++)
    if (strcasecmp(groups[g].name, name) == 0)
      return group_bit(g);
  return 0;
}

static bool collect(struct options *o, const char *const *value) {
  o->settings.groups |= switchable_group(*value);
  return switchable_group(*value);
}

static bool skip(struct options *o, const char *const *value) {
  o->settings.groups &= ~switchable_group(*value);
  return switchable_group(*value);
}

static bool set_sample_interval(struct options *o, const char *const *value) {
  return set_seconds(&o->sample_interval, *value);
}

static bool set_timeout(struct options *o, const char *const *value) {
  return set_seconds(&o->timeout, *value);
}

/* A later line for the same device replaces the earlier one. */
static bool set_sensor(struct sensor_options *sensors,
                       const char *const *value) {
  struct sensor_option line = {0};
  size_t i = 0;

  if (!set_name(line.name, value[1]) ||
      (value[0] &&
       !(may_name_gpu(value[0]) && set_name(line.device, value[0]))))
    return false;
  while (i < sensors->count &&
         strcasecmp(sensors->line[i].device, line.device) != 0)
    i++;
  if (i == SENSOR_OPTIONS_MAX)
    return false;
  sensors->line[i] = line;
  sensors->count += i == sensors->count;
  return true;
}

static bool set_clock(struct options *o, const char *const *value) {
  return set_sensor(&o->clocks, value);
}

static bool set_thermal_zone(struct options *o, const char *const *value) {
  return set_sensor(&o->thermal_zones, value);
}

static bool set_bridge_dir(struct options *o, const char *const *value) {
  return set_path(o->settings.bridge_dir, PATH_SIZE - NAME_SIZE, *value);
}

static bool set_top_processes(struct options *o, const char *const *value) {
  const char *text = *value;
  uint64_t count = 0;
  bool whole = take_u64(&text, &count) && at_end(text);

  o->settings.top_processes = (unsigned)count;
  return whole && count >= 1 && count <= 32;
}

static bool set_processes_by(struct options *o, const char *const *value) {
  static const char words[][sizeof "container"] = {[BY_NAME] = "name",
                                                   [BY_CGROUP] = "cgroup",
                                                   [BY_SCRIPT] = "script",
                                                   [BY_CONTAINER] =
                                                       "container"};

  for (enum processes_by by = 0; by < COUNT_OF(words); by++)
    if (strcasecmp(words[by], *value) == 0) {
      o->settings.processes_by = by;
      return true;
    }
  return false;
}

#define SECONDS "a number of seconds from 0.01 to 86400"
#define FOR_DEVICE                                                             \
  ", alone or after a device's instance or bus address in quotes; at most 16 " \
  "lines"
#define GROUPS NULL

static const struct plugin_option table[] = {
    {"Root", 1, false, set_root, "the path of a directory that exists"},
    {"Device", 1, true, add_device,
     "instances, bus addresses or /regular expressions/, each in quotes and of "
     "up to 63 bytes. At most 16 may be expressions, with no back-references, "
     "no repeat of an anchor or of something optional, at most 4 anchors in a "
     "row, and at most 128 characters when repeats are written out"},
    {"IgnoreSelected", 1, false, set_ignore_selected, "true or false"},
    {"Alias", 2, false, add_alias,
     "a bus address or instance in quotes, then a name of up to 63 of "
     "[a-z0-9_] other than \"host\"; each only once"},
    {"Collect", 1, true, collect, GROUPS},
    {"Skip", 1, true, skip, GROUPS},
    {"SampleInterval", 1, false, set_sample_interval, SECONDS},
    {"Timeout", 1, false, set_timeout, SECONDS},
    {"Clock", 2, false, set_clock, "a name in /sys/kernel/debug/clk" FOR_DEVICE,
     true},
    {"ThermalZone", 2, false, set_thermal_zone,
     "a thermal zone's type" FOR_DEVICE, true},
    {"BridgeDir", 1, false, set_bridge_dir,
     "an absolute path of up to 191 bytes"},
    {"TopProcesses", 1, false, set_top_processes, "a whole number, 1 to 32"},
    {"ProcessesBy", 1, false, set_processes_by,
     "\"name\", \"script\", \"container\" or \"cgroup\""},
};

void options_init(struct options *options) {
  options->sample_interval = 1;
  options->timeout = 2;
  options->settings = (struct settings){
      .bridge_dir = BRIDGE_DIR,

      .top_processes = 5,
  };
  for (enum group g = 0; g < GROUP_COUNT; g++)
    if (groups[g].on_by_default)
      options->settings.groups |= group_bit(g);
}

PRINTF_LIKE(2)
static void append(char text[MESSAGE_SIZE], const char *format, ...) {
  size_t length = strlen(text);
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text + length, MESSAGE_SIZE - length, format, arguments);
  va_end(arguments);
}

static void describe(char text[MESSAGE_SIZE],
                     const struct plugin_option *option) {
  if (!option) {
    append(text, ": no such option; there are");
    for (size_t i = 0; i < COUNT_OF(table); i++)
      append(text, "%s %s", i ? "," : "", table[i].key);
    for (size_t i = 0; family_option_at(i); i++)
      append(text, ", %s", family_option_at(i)->key);
  } else if (option->expected) {
    append(text, ": expected %s", option->expected);
  } else {
    append(text, ": expected one or more of");
    for (enum group g = G_HEALTH + 1; g < GROUP_COUNT; g++)
      append(text, " \"%s\"", groups[g].name);
  }
}

static bool apply(struct options *options, const struct plugin_option *option,
                  const char *const *values, size_t count) {
  if (option->device_is_optional && count == 1)
    return option->set(options, (const char *const[]){NULL, *values});
  if (option->repeats ? count == 0 : count != option->values)
    return false;
  for (size_t i = 0; i < count; i += option->values)
    if (!option->set(options, values + i))
      return false;
  return true;
}

/* Returns false if no family has this key, or its value is wrong. In the second
 * case `expected` says what the family accepts. */
static bool set_family_option(struct settings *settings, const char *key,
                              const char *const *values, size_t count,
                              const char **expected) {
  const struct family_option *option;

  for (size_t i = 0; (option = family_option_at(i)); i++)
    if (strcasecmp(option->key, key) == 0) {
      *expected = option->expected;
      return count == 1 && option->accepts(*values) &&
             text_copy(settings->family_option[i], PATH_SIZE, *values);
    }
  return false;
}

bool options_set(struct options *options, const char *key,
                 const char *const *values, size_t count,
                 char error_text[MESSAGE_SIZE]) {
  const struct plugin_option *option = NULL;
  const char *expected = NULL;

  for (size_t i = 0; i < COUNT_OF(table); i++)
    if (strcasecmp(table[i].key, key) == 0)
      option = &table[i];
  if (option ? apply(options, option, values, count)
             : set_family_option(&options->settings, key, values, count,
                                 &expected))
    return true;

  snprintf(error_text, MESSAGE_SIZE, "%.64s", key);
  for (size_t i = 0; i < count && strlen(error_text) < MESSAGE_SIZE / 4; i++)
    append(error_text, " \"%.200s\"", values[i]);
  if (expected)
    append(error_text, ": expected %s", expected);
  else
    describe(error_text, option);
  return false;
}

bool selector_matches(const struct selector *selector, const char *name) {
  if (selector->is_pattern)
    return pattern_matches(selector->pattern, name);
  return strcasecmp(selector->text, name) == 0;
}

void options_free(struct options *options) {
  for (size_t i = 0; i < options->selectors; i++)
    free(options->selector[i]);
  options->selectors = options->patterns = 0;
}
