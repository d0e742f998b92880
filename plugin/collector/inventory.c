#include "plugin/collector/inventory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void device_numbered_name(char name[NAME_SIZE], const struct device *device) {
  snprintf(name, NAME_SIZE, "%s%u", device->gpu.driver->family, device->number);
}

bool device_has_alias(const struct device *device, const struct alias *alias) {
  char numbered[NAME_SIZE];

  device_numbered_name(numbered, device);
  return strcasecmp(alias->gpu, device->gpu.address) == 0 ||
         strcasecmp(alias->gpu, numbered) == 0;
}

/* Returns false if its numbered name is the alias of another GPU. */
static bool take_name(struct device *device, const struct options *options) {
  bool available = true;

  device_numbered_name(device->instance, device);
  for (size_t i = 0; i < options->aliases; i++) {
    const struct alias *alias = &options->alias[i];

    if (device_has_alias(device, alias))
      return text_copy(device->instance, NAME_SIZE, alias->name);
    available &= strcmp(alias->name, device->instance) != 0;
  }
  return available;
}

bool device_matches(const struct device *device,
                    const struct selector *selector) {
  char numbered[NAME_SIZE];

  device_numbered_name(numbered, device);
  return selector_matches(selector, device->instance) ||
         selector_matches(selector, numbered) ||
         selector_matches(selector, device->gpu.address);
}

bool device_is_called(const struct device *device, const char *name) {
  struct selector selector = {0};

  text_copy(selector.text, NAME_SIZE, name);
  return device_matches(device, &selector);
}

/* A line for this device wins over the line for every GPU, in either order. */
static const char *chosen_sensor(const struct device *device,
                                 const struct sensor_options *sensors) {
  const char *name = NULL;

  for (size_t i = 0; i < sensors->count; i++) {
    const struct sensor_option *line = &sensors->line[i];

    if (line->device[0] ? device_is_called(device, line->device)
                        : !name && device->gpu.driver->kind == DEVICE_GPU)
      name = line->name;
  }
  return name;
}

static bool is_selected(const struct device *device,
                        const struct options *options) {
  bool listed = false;

  for (size_t i = 0; i < options->selectors; i++)
    listed |= device_matches(device, options->selector[i]);
  return options->selectors == 0 || listed != options->ignore_selected;
}

static struct device *add_device(struct inventory *inventory,
                                 const struct gpu *gpu,
                                 const struct options *options) {
  struct device *device =
      inventory->count < GPUS_MAX ? calloc(1, sizeof *device) : NULL;

  if (!device)
    return NULL;
  device->gpu = *gpu;
  device->needs_readers = true;
  device->resets = NAN;
  for (size_t i = 0; i < inventory->count; i++) {
    const struct device *earlier = inventory->device[i];

    if (strcmp(earlier->gpu.driver->family, gpu->driver->family) == 0)
      device->number = earlier->number + 1;
  }
  while (!take_name(device, options))
    device->number++;
  device->selected = is_selected(device, options);
  inventory->device[inventory->count++] = device;
  return device;
}

static void log_found(const struct device *device, struct sink *sink) {
  const struct gpu *gpu = &device->gpu;

  if (!gpu->dir[0])
    sink_log(sink, LEVEL_INFO, device->instance,
             "%s has no supported driver; this name is reserved for it",
             gpu->address);
  else
    sink_log(sink, LEVEL_INFO, device->instance, "found at %s, driver %s%s",
             gpu->address, gpu->driver->name,
             device->selected ? "" : "; not selected");
}

static bool is_known(const struct inventory *inventory, const struct gpu *gpu) {
  for (size_t i = 0; i < inventory->count; i++)
    if (same_gpu(&inventory->device[i]->gpu, gpu))
      return true;
  return false;
}

/* Stops at the first GPU that cannot be added, so that no other takes its
 * number. */
static bool add_new_devices(struct inventory *inventory,
                            const struct discovery *discovery,
                            const struct options *options, struct sink *sink) {
  size_t before = inventory->count;

  for (size_t i = 0; i < discovery->count; i++) {
    if (is_known(inventory, &discovery->gpu[i]))
      continue;

    const struct device *device =
        add_device(inventory, &discovery->gpu[i], options);

    if (!device) {
      if (!inventory->overflowed)
        sink_log(sink, LEVEL_WARNING, NULL,
                 "no memory for the GPU at %s, or more than %d GPUs",
                 discovery->gpu[i].address, GPUS_MAX);
      inventory->overflowed = true;
      break;
    }
    if (!device->gpu.dir[0])
      log_found(device, sink);
  }
  return inventory->count > before;
}

static bool refresh(struct device *device, const struct discovery *discovery,
                    struct sink *sink) {
  bool was_present = device->present;

  if (discovery->complete)
    device->present = false;
  for (size_t i = 0; i < discovery->count; i++)
    if (discovery->gpu[i].dir[0] &&
        same_gpu(&discovery->gpu[i], &device->gpu)) {
      device->needs_readers |=
          !was_present || device->gpu.driver != discovery->gpu[i].driver;
      device->gpu = discovery->gpu[i];
      device->present = true;
    }
  if (device->present && !device->had_driver) {
    log_found(device, sink);
    device->reported = device->had_driver = true;
  }
  return device->present != was_present;
}

static void warn_of_unused_sensors(const struct inventory *inventory,
                                   const struct sensor_options *sensors,
                                   const char *key, struct sink *sink) {
  for (size_t i = 0; i < sensors->count; i++) {
    const char *name = sensors->line[i].device;
    bool used = !*name;

    for (size_t j = 0; j < inventory->count; j++)
      used |= device_is_called(inventory->device[j], name);
    if (!used)
      sink_log(sink, LEVEL_WARNING, NULL, "%s \"%s\" matches no device so far",
               key, name);
  }
}

/* A GPU may appear later, so an option that matches none is not an error. */
static void warn_of_unused_options(const struct inventory *inventory,
                                   const struct options *options,
                                   struct sink *sink) {
  for (size_t i = 0; i < options->selectors; i++) {
    bool used = false;

    for (size_t j = 0; j < inventory->count; j++)
      used |= device_matches(inventory->device[j], options->selector[i]);
    if (!used)
      sink_log(sink, LEVEL_WARNING, NULL, "Device \"%s\" matches no GPU so far",
               options->selector[i]->text);
  }
  for (size_t i = 0; i < options->aliases; i++) {
    const struct alias *alias = &options->alias[i];
    const char *taken = NULL;

    for (size_t j = 0; j < inventory->count; j++)
      if (device_has_alias(inventory->device[j], alias))
        taken = inventory->device[j]->instance;
    if (!taken)
      sink_log(sink, LEVEL_WARNING, NULL, "Alias \"%s\" matches no GPU so far",
               alias->gpu);
    else if (strcmp(taken, alias->name) != 0)
      sink_log(sink, LEVEL_WARNING, NULL,
               "Alias \"%s\" is ignored: an earlier one names that GPU %s",
               alias->gpu, taken);
  }
  warn_of_unused_sensors(inventory, &options->clocks, "Clock", sink);
  warn_of_unused_sensors(inventory, &options->thermal_zones, "ThermalZone",
                         sink);
}

bool inventory_update(struct inventory *inventory,
                      const struct discovery *discovery,
                      const struct options *options, struct sink *sink) {
  bool changed = add_new_devices(inventory, discovery, options, sink);

  for (size_t i = 0; i < inventory->count; i++) {
    struct device *device = inventory->device[i];

    changed |= refresh(device, discovery, sink);
    device->gpu.clock = chosen_sensor(device, &options->clocks);
    device->gpu.thermal_zone = chosen_sensor(device, &options->thermal_zones);
  }
  if (!inventory->started && discovery->complete) {
    inventory->started = true;
    if (discovery->no_sysfs)
      sink_log(sink, LEVEL_WARNING, NULL,
               "no GPU found: there is no sysfs at %s/sys", options->root);
    else if (inventory->count == 0)
      sink_log(sink, LEVEL_INFO, NULL, "no GPU found; still looking");
    warn_of_unused_options(inventory, options, sink);
  }
  return changed;
}

void inventory_free(struct inventory *inventory) {
  for (size_t i = 0; i < inventory->count; i++) {
    log_states_free(&inventory->device[i]->states);
    free(inventory->device[i]);
  }
  inventory->count = 0;
}
