/* Prints the catalogue as JSON, for the tests that hold the docs to it. */
#include "sources/core/registry.h"

#include <stdio.h>

/* Only the docs need these, so the plugin does not carry them. */
static const char *const group_meanings[] = {
#define GROUP(id, name, state, meaning) [G_##id] = meaning,
#include "sources/core/all.def"
};

static const char *const meanings[] = {
#define METRIC(id, kind, name, group, flags, meaning) [M_##id] = meaning,
#include "sources/core/all.def"
};

static void print_meaning(const char *text) {
  printf("\"meaning\": \"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  putchar('"');
}

static void print_families(enum metric metric) {
  const struct driver *driver;
  const struct reader *reader;
  const char *comma = "";

  for (size_t i = 0; (driver = driver_at(i)); i++)
    for (size_t j = 0; (reader = reader_at(j)); j++)
      if (reader_serves(reader, driver) && reader_sends(reader, metric)) {
        printf("%s\"%s\"", comma, driver->family);
        comma = ",";
      }
}

int main(void) {
  printf("{\"groups\": [\n");
  for (enum group g = 0; g < GROUP_COUNT; g++) {
    printf("%s{\"name\": \"%s\", \"on\": %d, ", g ? "," : "", groups[g].name,
           groups[g].on_by_default);
    print_meaning(group_meanings[g]);
    printf("}\n");
  }
  printf("], \"metrics\": [\n");
  for (enum metric m = M_NONE + 1; m < METRIC_COUNT; m++) {
    const struct metric_info *info = &catalogue[m];

    printf("%s{\"type\": \"%s\", \"name\": \"%s\", \"unit\": \"%s\", "
           "\"min\": %g, \"max\": %g, \"group\": \"%s\", ",
           m > M_NONE + 1 ? "," : "", kind_of(m)->type, info->name,
           kind_of(m)->unit, kind_of(m)->min, kind_of(m)->max,
           groups[info->group].name);
    print_meaning(meanings[m]);
    printf(", \"families\": [");
    print_families(m);
    printf("]}\n");
  }
  printf("]}\n");
  return 0;
}
