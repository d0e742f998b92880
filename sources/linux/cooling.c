#include "sources/linux/cooling.h"

#include "sources/linux/devfreq.h"
#include "sources/linux/thermal.h"

#include <string.h>

#define UNNAMED_DEVFREQ "thermal-devfreq-"

/* Beside each link cdevN, a zone has files such as cdevN_weight. */
static bool is_attribute(const char *name) {
  return starts_with(name, "cdev") && strchr(name, '_');
}

/* Finds the first cooling device in `parent` whose type matches. If `states`
 * is not 0, it must also have that many states. */
static bool find_by_type(struct reader_ctx *ctx, char found[PATH_SIZE],
                         const char *parent,
                         bool (*matches)(const char *, const char *),
                         const char *pattern, size_t states) {
  bool is_class = strcmp(parent, THERMAL_CLASS) == 0;
  struct listing devices;

  found[0] = '\0';
  file_list(ctx, parent, is_class ? "cooling_device" : "cdev", &devices);
  for (size_t i = 0; i < devices.count && !found[0]; i++) {
    char dir[PATH_SIZE];

    if (is_attribute(devices.name[i]))
      continue;
    path_join(dir, parent, devices.name[i]);

    const char *type = thermal_type(ctx, dir);

    if (type && matches(type, pattern) &&
        (!states || file_number(ctx, dir, "max_state") + 1 == (double)states))
      text_copy(found, PATH_SIZE, dir);
  }
  listing_free(&devices);
  return found[0] != '\0';
}

static bool names_device(const char *type, const char *device) {
  take_text(&type, "devfreq-");
  return strcmp(type, device) == 0;
}

bool cooling_find_device(struct reader_ctx *ctx, struct cooling *cooling,
                         const char *device) {
  return find_by_type(ctx, cooling->dir, THERMAL_CLASS, names_device, device,
                      0);
}

/* Returns 0 if the list cannot be read. */
static size_t count_clocks(struct reader_ctx *ctx, const char *devfreq) {
  const char *line = file_line(ctx, devfreq, "available_frequencies");
  size_t count = 0;

  for (uint64_t clock; line && take_u64(&line, &clock);)
    count++;
  return count;
}

/* Is the GPU the only devfreq device that can have this many clocks? */
static bool is_only_one_with(struct reader_ctx *ctx, size_t clocks) {
  struct listing devices;
  size_t candidates = 0;

  file_list(ctx, DEVFREQ_CLASS, "", &devices);
  for (size_t i = 0; i < devices.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, DEVFREQ_CLASS, devices.name[i]);

    size_t count = count_clocks(ctx, dir);

    candidates += count == clocks || count == 0;
  }
  listing_free(&devices);
  return candidates == 1;
}

/* Rockchip binds the GPU, the NPU and the memory controller to the same zone.
 * A devfreq cooling device has one state for each clock of its device, and that
 * usually tells them apart. */
static bool find_by_states(struct reader_ctx *ctx, char found[PATH_SIZE],
                           const char *parent, size_t clocks) {
  return clocks &&
         find_by_type(ctx, found, parent, starts_with, UNNAMED_DEVFREQ, clocks);
}

static bool find_in_any_zone(struct reader_ctx *ctx, char found[PATH_SIZE],
                             size_t clocks) {
  if (find_by_states(ctx, found, THERMAL_CLASS, clocks) &&
      is_only_one_with(ctx, clocks))
    return true;
  found[0] = '\0';
  return false;
}

/* "gpu" anywhere in a type is not enough. Some chips have such devices that
 * only raise the voltage in the cold, or only notify a program. */
bool cooling_find_unnamed(struct reader_ctx *ctx, struct cooling *cooling,
                          const char *zone, const char *devfreq) {
  size_t clocks = count_clocks(ctx, devfreq);

  /* A zone that the option ThermalZone names may be the whole chip's. There the
   * number of states must fit, if it is known. */
  bool any_in_zone_will_do = !ctx->gpu->thermal_zone || !clocks;

  return find_by_states(ctx, cooling->dir, zone, clocks) ||
         (any_in_zone_will_do &&
          find_by_type(ctx, cooling->dir, zone, starts_with, UNNAMED_DEVFREQ,
                       0)) ||
         find_by_type(ctx, cooling->dir, THERMAL_CLASS, starts_with,
                      "thermal-gpufreq-", 0) ||
         find_in_any_zone(ctx, cooling->dir, clocks);
}

bool cooling_is_bound(struct reader_ctx *ctx, const char *cooling,
                      const char *zone) {
  const char *name = strrchr(cooling, '/');
  struct listing links;
  bool bound = false;

  if (!name)
    return false;
  file_list(ctx, zone, "cdev", &links);
  for (size_t i = 0; i < links.count && !bound; i++)
    if (!is_attribute(links.name[i])) {
      const char *target = file_link(ctx, zone, links.name[i]);

      bound = target && strcmp(target, name + 1) == 0;
    }
  listing_free(&links);
  return bound;
}

double cooling_now(struct reader_ctx *ctx, const struct cooling *cooling) {
  if (!cooling->dir[0])
    return file_not_found(ctx, THERMAL_CLASS,
                          "no cooling device is known to be the GPU's");

  double state = file_number(ctx, cooling->dir, "cur_state");

  return state > 0 ? 100 : state;
}

/* Rows of "stateN<TAB>milliseconds"; state 0 is full speed. */
static bool parse_time_in_state(char *text, double *held_back, double *all) {
  *held_back = *all = 0;
  for (const char *line; (line = next_line(&text));) {
    uint64_t state;
    uint64_t milliseconds;

    if (!take_text(&line, "state") || !take_u64(&line, &state) ||
        !take_u64(&line, &milliseconds) || !at_end(line))
      return false;
    *all += (double)milliseconds;
    if (state > 0)
      *held_back += (double)milliseconds;
  }
  return true;
}

double cooling_share(struct reader_ctx *ctx, struct cooling *cooling) {
  char *text = file_text(ctx, cooling->dir, "stats/time_in_state_ms");
  double held_back = NAN;
  double all = NAN;

  if (text && !parse_time_in_state(text, &held_back, &all))
    held_back = all = file_reject(ctx, FAULT_MALFORMED, "a row is not a state");
  return percent_of(counter_growth(&cooling->held_back, held_back),
                    counter_growth(&cooling->all, all));
}
