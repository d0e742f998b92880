#include "sources/linux/thermal.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

bool thermal_find_zone(struct reader_ctx *ctx, char zone[PATH_SIZE],
                       const char *const *types) {
  struct listing zones;
  int best = INT_MAX;

  zone[0] = '\0';
  file_list(ctx, THERMAL_CLASS, "thermal_zone", &zones);
  for (size_t i = 0; i < zones.count && best > 0; i++) {
    char dir[PATH_SIZE];

    path_join(dir, THERMAL_CLASS, zones.name[i]);

    const char *type = file_line(ctx, dir, "type");

    for (int rank = 0; type && rank < best && types[rank]; rank++)
      if (strcasecmp(type, types[rank]) == 0) {
        best = rank;
        text_copy(zone, PATH_SIZE, dir);
      }
  }
  listing_free(&zones);
  return zone[0] != '\0';
}

double thermal_celsius(struct reader_ctx *ctx, const char *zone) {
  return file_number(ctx, zone, "temp") / 1000;
}

static bool names_device(const char *type, const char *device) {
  take_text(&type, "devfreq-");
  return strcmp(type, device) == 0;
}

static bool find_by_type(struct reader_ctx *ctx, char found[PATH_SIZE],
                         const char *parent, const char *prefix,
                         bool (*matches)(const char *, const char *),
                         const char *pattern) {
  struct listing devices;

  found[0] = '\0';
  file_list(ctx, parent, prefix, &devices);
  for (size_t i = 0; i < devices.count && !found[0]; i++) {
    char dir[PATH_SIZE];

    path_join(dir, parent, devices.name[i]);

    const char *type = file_line(ctx, dir, "type");

    if (type && matches(type, pattern))
      text_copy(found, PATH_SIZE, dir);
  }
  listing_free(&devices);
  return found[0] != '\0';
}

bool cooling_find_device(struct reader_ctx *ctx, struct cooling *cooling,
                         const char *device) {
  return find_by_type(ctx, cooling->dir, THERMAL_CLASS, "cooling_device",
                      names_device, device);
}

bool cooling_find(struct reader_ctx *ctx, struct cooling *cooling,
                  const char *zone) {
  /* Until Linux 5.11 the type did not name the device. */
  return cooling_find_device(ctx, cooling, ctx->gpu->address) ||
         find_by_type(ctx, cooling->dir, zone, "cdev", starts_with,
                      "thermal-devfreq-");
}

double cooling_now(struct reader_ctx *ctx, const struct cooling *cooling) {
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
