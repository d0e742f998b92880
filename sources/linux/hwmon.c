#include "sources/linux/hwmon.h"

void hwmon_each(struct reader_ctx *ctx, const char *const *names,
                void (*visit)(struct reader_ctx *ctx, const char *dir,
                              int which)) {
  struct listing chips;

  file_list(ctx, HWMON_CLASS, "hwmon", &chips);
  for (size_t i = 0; i < chips.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, HWMON_CLASS, chips.name[i]);

    const char *name = file_line(ctx, dir, "name");
    int which = name ? name_index(names, name) : -1;

    if (which >= 0)
      visit(ctx, dir, which);
  }
  listing_free(&chips);
}

char *hwmon_label(struct reader_ctx *ctx, const char *dir, const char *kind,
                  unsigned channel) {
  char name[PATH_SIZE];

  path_format(name, "%s%u_label", kind, channel);
  return file_line(ctx, dir, name);
}

static double input(struct reader_ctx *ctx, const char *dir, const char *kind,
                    unsigned channel) {
  char name[PATH_SIZE];

  path_format(name, "%s%u_input", kind, channel);
  return file_number(ctx, dir, name);
}

double hwmon_volts(struct reader_ctx *ctx, const char *dir, unsigned channel) {
  return input(ctx, dir, "in", channel) / 1e3;
}

double hwmon_amperes(struct reader_ctx *ctx, const char *dir,
                     unsigned channel) {
  return input(ctx, dir, "curr", channel) / 1e3;
}

double hwmon_watts(struct reader_ctx *ctx, const char *dir, unsigned channel) {
  return input(ctx, dir, "power", channel) / 1e6;
}
