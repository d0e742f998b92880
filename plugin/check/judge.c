#include "plugin/check/judge.h"

#include "plugin/check/choices.h"
#include "sources/core/registry.h"
#include "sources/linux/clk.h"
#include "sources/linux/thermal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct judge {
  const struct setup *setup;
  const struct survey *survey;
  const struct inventory *inventory;
  const struct settings *settings;
  struct findings *findings;
};

static bool has_word(const char *const *words, size_t count, const char *word) {
  for (size_t i = 0; i < count; i++)
    if (strcasecmp(words[i], word) == 0)
      return true;
  return false;
}

/* The last line that gives the key this value, or NULL. */
static const struct item *line_of(const struct judge *j, const char *key,
                                  const char *value) {
  const struct config *config = j->setup->config;
  const struct item *line = NULL;

  for (size_t i = 0; i < config->lines; i++) {
    const struct item *item = config->line[i].item;

    if (config->line[i].applied && item_is(item, key) &&
        has_word((const char *const *)item->value, item->values, value))
      line = item;
  }
  return line;
}

/* Where the key was last given this value. The file is NULL if it never was. */
static struct place place_of(const struct judge *j, const char *key,
                             const char *value) {
  const struct arguments *arguments = &j->setup->arguments;
  const struct item *line = line_of(j, key, value);
  struct place place = line ? line->place : (struct place){0};

  for (size_t i = 0; i < arguments->settings; i++) {
    const struct option_argument *flag = &arguments->setting[i];

    if (strcasecmp(flag->word[0], key) == 0 &&
        has_word(flag->word + 1, flag->words - 1, value))
      place = (struct place){"the command line"};
  }
  return place;
}

/* For what no line has asked for. */
static struct place default_place(const struct judge *j) {
  const struct config *config = j->setup->config;

  return config->load ? config->load->place : (struct place){config->path};
}

static struct finding *report_value(struct judge *j, const char *key,
                                    const char *value, const char *problem) {
  return add_finding(j->findings, FINDING_PROBLEM, place_of(j, key, value),
                     "%s \"%s\": %s", key, value, problem);
}

static void report_no_gpu(struct judge *j, const char *key, const char *value) {
  struct finding *finding = report_value(j, key, value, "no GPU here matches");
  const struct item *line = line_of(j, key, value);
  char choices[MESSAGE_SIZE] = "";

  for (size_t i = 0; i < j->inventory->count; i++) {
    const struct device *device = j->inventory->device[i];
    char numbered[NAME_SIZE];

    device_numbered_name(numbered, device);
    add_choice(choices, numbered);
    add_choice(choices, device->gpu.address);
  }
  if (line && line->needs_quotes)
    set_cure(finding, "put it in double quotes; collectd splits a bare value "
                      "at punctuation");
  else if (*choices)
    set_cure(finding, "remove it, or write one of %s", choices);
  else
    set_cure(finding, "remove it, or load the GPU's driver: no GPU was found");
}

static void judge_devices(struct judge *j) {
  const struct options *options = &j->setup->options;
  bool all_match = true;
  bool any_selected = false;

  for (size_t i = 0; i < options->selectors; i++) {
    bool matches = false;

    for (size_t k = 0; k < j->inventory->count; k++) {
      matches |= device_matches(j->inventory->device[k], options->selector[i]);
      any_selected |= j->inventory->device[k]->selected;
    }
    if (!matches)
      report_no_gpu(j, "Device", options->selector[i]->text);
    all_match &= matches;
  }
  if (options->selectors && all_match && !any_selected)
    set_cure(add_finding(j->findings, FINDING_NOTE,
                         place_of(j, "Device", options->selector[0]->text),
                         "with IgnoreSelected, no GPU is left"),
             "remove IgnoreSelected, if these are the GPUs that you want");
}

static void judge_alias(struct judge *j, const struct alias *alias) {
  for (size_t i = 0; i < j->inventory->count; i++) {
    const struct device *device = j->inventory->device[i];

    if (!device_has_alias(device, alias))
      continue;
    if (strcmp(device->instance, alias->name) != 0)
      set_cure(report_value(j, "Alias", alias->gpu,
                            "an earlier Alias already names this GPU"),
               "remove this one, or the one that names it %s",
               device->instance);
    return;
  }
  report_no_gpu(j, "Alias", alias->gpu);
}

/* For a file that exists. If the group is off, the file may well go unused. */
static void require_use(struct judge *j, const char *key, const char *value,
                        const char *path, enum group group) {
  if ((j->settings->groups & group_bit(group)) &&
      !dry_machine_was_asked(&j->survey->dry, path))
    set_cure(report_value(j, key, value, "no selected GPU uses this option"),
             "remove it: it is for a GPU on a system-on-chip, whose driver "
             "does not give the value itself");
}

static void report_no_clock(struct judge *j, const char *name) {
  struct machine *m = j->setup->machine;
  char choices[MESSAGE_SIZE] = "";
  struct buffer names = {0};

  if (m->list(m, DEBUGFS, &names) != 0 || names.size == 0) {
    set_cure(report_value(j, "Clock", name, "debugfs is not mounted"),
             MOUNT_DEBUGFS);
    buffer_free(&names);
    return;
  }

  /* A chip has hundreds of clocks, so only the likely ones are named. */
  names.size = 0;
  m->list(m, CLK_DIR, &names);
  for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
    if (spelling_distance(names.data + at, name) <= 2 ||
        strcasestr(names.data + at, strcasestr(name, "npu") ? "npu" : "gpu"))
      add_choice(choices, names.data + at);
  buffer_free(&names);

  struct finding *finding =
      report_value(j, "Clock", name, "there is no such clock in " CLK_DIR);

  if (*choices)
    set_cure_from_choices(finding, name, choices);
  else
    set_cure(finding, "remove it, or name one of the directories there");
}

static void judge_clock(struct judge *j, const char *name) {
  char path[PATH_SIZE];

  path_format(path, CLK_DIR "/%s/clk_rate", name);

  int error = dry_machine_test(&j->survey->dry, path);

  if (error == EACCES || error == EPERM)
    set_cure(report_value(j, "Clock", name, CLK_DIR ": permission denied"),
             RUN_AS_ROOT);
  else if (error == ENOENT || error == ENOTDIR)
    report_no_clock(j, name);
  else
    require_use(j, "Clock", name, path, G_CLOCKS);
}

static void judge_thermal_zone(struct judge *j, const char *type) {
  char choices[MESSAGE_SIZE] = "";
  char path[PATH_SIZE];

  for (size_t i = 0; i < j->survey->zones; i++) {
    const struct zone *zone = &j->survey->zone[i];

    if (strcasecmp(zone->type, type) == 0) {
      path_join(path, zone->dir, "temp");
      require_use(j, "ThermalZone", type, path, G_TEMPERATURE);
      return;
    }
    add_choice(choices, zone->type);
  }
  set_cure_from_choices(report_value(j, "ThermalZone", type,
                                     "no zone in " THERMAL_CLASS
                                     " has this type"),
                        type, choices);
}

/* Only a device that is read through the kernel's frameworks takes a sensor by
 * its name, and each such device has the board's zones. */
static bool takes_sensors(const struct device *device) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader_serves(reader, device->gpu.driver) &&
        reader_sends(reader, M_TEMPERATURE_ZONE))
      return true;
  return false;
}

/* This and the next return false, and say why, if no device takes the line. */
static bool judge_line_for_one(struct judge *j, const char *key,
                               const char *name) {
  for (size_t i = 0; i < j->inventory->count; i++) {
    const struct device *device = j->inventory->device[i];

    if (!device_is_called(device, name))
      continue;
    if (device->selected && takes_sensors(device))
      return true;
    set_cure(report_value(j, key, name,
                          device->selected
                              ? "this device does not use the option"
                              : "this device is not selected"),
             "remove the line");
    return false;
  }
  report_no_gpu(j, key, name);
  return false;
}

static bool judge_line_for_all(struct judge *j, const char *key,
                               const char *sensor) {
  const struct device *npu = NULL;

  for (size_t i = 0; i < j->inventory->count; i++) {
    const struct device *device = j->inventory->device[i];

    if (device->gpu.driver->kind == DEVICE_GPU)
      return true;
    if (takes_sensors(device))
      npu = device;
  }
  if (npu)
    set_cure(report_value(j, key, sensor,
                          "without a device, this applies only to GPUs"),
             "write %s \"%s\" \"%s\"", key, npu->instance, sensor);
  return !npu;
}

static void judge_sensors(struct judge *j, const char *key,
                          const struct sensor_options *sensors,
                          void (*judge_name)(struct judge *, const char *)) {
  for (size_t i = 0; i < sensors->count; i++) {
    const struct sensor_option *line = &sensors->line[i];

    if (line->device[0] ? judge_line_for_one(j, key, line->device)
                        : judge_line_for_all(j, key, line->name))
      judge_name(j, line->name);
  }
}

static bool is_asked_for(const struct judge *j, enum group group) {
  return (j->settings->groups & group_bit(group)) &&
         place_of(j, "Collect", groups[group].name).file;
}

static void judge_collect(struct judge *j, enum group g) {
  const char *name = groups[g].name;
  const char *never = "no selected GPU has a source for it";
  bool has_source = false;

  for (size_t i = 0; i < j->inventory->count; i++) {
    const struct gpu_survey *gpu = &j->survey->gpu[i];
    const struct group_survey *group = &gpu->group[g];
    const struct obstacle *obstacle = &group->obstacle;

    has_source |= group->available || obstacle->problem[0];
    if (group->never[0])
      never = group->never;
    if (obstacle->problem[0])
      set_cure(add_finding(
                   j->findings, FINDING_PROBLEM, place_of(j, "Collect", name),
                   "Collect \"%s\": %s gives %s of it: %s", name,
                   gpu->device->instance,
                   group->available ? "only part" : "none", obstacle->problem),
               "%s", obstacle->cure);
  }
  if (has_source || groups[g].on_by_default)
    return;

  struct finding *finding = report_value(j, "Collect", name, never);

  /* A mixed fleet shares one configuration, and the line does no harm. */
  if (g == G_PROCESSES)
    finding->level = FINDING_NOTE;
  set_cure(finding, "remove the group from this machine's configuration");
}

static void judge_process_options(struct judge *j) {
  const struct config *config = j->setup->config;

  if (j->settings->groups & group_bit(G_PROCESSES))
    return;
  for (size_t i = 0; i < config->lines; i++) {
    const struct item *item = config->line[i].item;

    if (config->line[i].applied &&
        (item_is(item, "ProcessesBy") || item_is(item, "TopProcesses")))
      set_cure(add_finding(j->findings, FINDING_PROBLEM, item->place,
                           "%s has no effect: the group processes is off",
                           item->key),
               "add Collect \"processes\"");
  }
}

/* Makes one finding of all the groups that have the same cure. No line has
 * asked for these, and the plugin is meant to work without root. So it is a
 * problem only if a GPU has no load at all. */
static void judge_default_groups(struct judge *j, const struct gpu_survey *gpu,
                                 bool available) {
  uint64_t left = 0;

  for (enum group g = G_HEALTH + 1; g < GROUP_COUNT; g++)
    if (gpu->group[g].obstacle.problem[0] && !is_asked_for(j, g) &&
        gpu->group[g].available == available)
      left |= group_bit(g);

  for (enum group first = 0; first < GROUP_COUNT; first++) {
    const struct obstacle *obstacle = &gpu->group[first].obstacle;
    bool has_no_load = first == G_LOAD && !available;
    char names[MESSAGE_SIZE] = "";

    if (!(left & group_bit(first)))
      continue;
    for (enum group g = first; g < GROUP_COUNT; g++)
      if ((left & group_bit(g)) &&
          strcmp(gpu->group[g].obstacle.cure, obstacle->cure) == 0) {
        add_choice(names, groups[g].name);
        left &= ~group_bit(g);
      }
    set_cure(
        add_finding(j->findings, has_no_load ? FINDING_PROBLEM : FINDING_NOTE,
                    default_place(j), "%s %s %s: %s", gpu->device->instance,
                    available ? "may give only part of" : "gives nothing for",
                    names, obstacle->problem),
        "%s%s", obstacle->cure, has_no_load ? "; or Skip \"load\"" : "");
  }
}

void judge_options(struct setup *setup, const struct survey *survey) {
  struct judge j = {setup, survey, &survey->inventory, &setup->options.settings,
                    &setup->config->findings};

  if (survey->discovery.no_sysfs)
    set_cure(add_finding(j.findings, FINDING_PROBLEM, default_place(&j),
                         "there is no sysfs at %s/sys", setup->options.root),
             "set Root to the directory that holds sys/, or mount sysfs");
  judge_devices(&j);
  for (size_t i = 0; i < setup->options.aliases; i++)
    judge_alias(&j, &setup->options.alias[i]);
  judge_sensors(&j, "Clock", &setup->options.clocks, judge_clock);
  judge_sensors(&j, "ThermalZone", &setup->options.thermal_zones,
                judge_thermal_zone);
  for (enum group g = G_HEALTH + 1; g < GROUP_COUNT; g++)
    if (is_asked_for(&j, g))
      judge_collect(&j, g);
  judge_process_options(&j);
  for (size_t i = 0; i < survey->inventory.count; i++) {
    judge_default_groups(&j, &survey->gpu[i], false);
    judge_default_groups(&j, &survey->gpu[i], true);
  }
}
