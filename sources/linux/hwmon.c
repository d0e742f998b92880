#include "sources/linux/hwmon.h"

void hwmon_each(struct probe *p, const char *const *names,
                void (*visit)(struct probe *p, const char *dir, int which)) {
  struct listing chips;

  file_list(p, HWMON_CLASS, "hwmon", &chips);
  for (size_t i = 0; i < chips.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, HWMON_CLASS, chips.name[i]);

    const char *name = file_line(p, dir, "name");
    int which = name ? name_index(names, name) : -1;

    if (which >= 0)
      visit(p, dir, which);
  }
  listing_free(&chips);
}

char *hwmon_label(struct probe *p, const char *dir, const char *kind,
                  unsigned channel) {
  char name[PATH_SIZE];

  path_format(name, "%s%u_label", kind, channel);
  return file_line(p, dir, name);
}

static double input(struct probe *p, const char *dir, const char *kind,
                    unsigned channel) {
  char name[PATH_SIZE];

  path_format(name, "%s%u_input", kind, channel);
  return file_number(p, dir, name);
}

double hwmon_volts(struct probe *p, const char *dir, unsigned channel) {
  return input(p, dir, "in", channel) / 1e3;
}

double hwmon_amperes(struct probe *p, const char *dir, unsigned channel) {
  return input(p, dir, "curr", channel) / 1e3;
}

double hwmon_watts(struct probe *p, const char *dir, unsigned channel) {
  return input(p, dir, "power", channel) / 1e6;
}
