/* Prints the catalogue as JSON, for the tests that hold the docs to it. */
#include "sources/source.h"

#include <stdio.h>

/* Only the docs need these, so the plugin does not carry them. */
static const char *const group_meanings[] = {
#define GROUP(id, name, state, meaning) [G_##id] = meaning,
#include "sources/catalogue/all.def"
};

static const char *const meanings[] = {
#define METRIC(id, kind, name, group, flags, meaning) [M_##id] = meaning,
#include "sources/catalogue/all.def"
};

static void print_families(enum metric metric) {
  const struct driver *driver;
  const struct reader *reader;
  const char *comma = "";

  for (size_t i = 0; (driver = driver_at(i)); i++)
    for (size_t j = 0; (reader = reader_at(j)); j++)
      if (reader_serves(reader, driver) && reader_gives(reader, metric)) {
        printf("%s\"%s\"", comma, driver->family);
        comma = ",";
      }
}

int main(void) {
  printf("{\"groups\": [\n");
  for (enum group g = 0; g < GROUP_COUNT; g++)
    printf("%s{\"name\": \"%s\", \"on\": %d, \"meaning\": \"%s\"}\n",
           g ? "," : "", groups[g].name, groups[g].on_by_default,
           group_meanings[g]);
  printf("], \"metrics\": [\n");
  for (enum metric m = M_NONE + 1; m < METRIC_COUNT; m++) {
    const struct metric_info *info = &catalogue[m];

    printf("%s{\"type\": \"%s\", \"name\": \"%s\", \"unit\": \"%s\", "
           "\"min\": %g, \"max\": %g, \"group\": \"%s\", \"meaning\": \"%s\", "
           "\"families\": [",
           m > M_NONE + 1 ? "," : "", info->kind->type, info->name,
           info->kind->unit, info->kind->min, info->kind->max,
           groups[info->group].name, meanings[m]);
    print_families(m);
    printf("]}\n");
  }
  printf("]}\n");
  return 0;
}
