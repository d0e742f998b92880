#include "tests/unit/spelling.h"

#include "sources/core/registry.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *sent; /* a search tree of names */
static struct buffer
    expected; /* a name, then where it was asserted; repeated */

static const char *name_of(const char *identifier) {
  const char *slash = strchr(identifier, '/');

  return slash ? slash + 1 : "";
}

static bool has_possible_instance(const char *identifier,
                                  const struct options *options) {
  const struct driver *driver;

  for (size_t i = 0; i < options->aliases; i++) {
    const char *c = identifier;

    if (take_text(&c, options->alias[i].name) && *c == '/')
      return true;
  }
  for (size_t i = 0; (driver = driver_at(i)); i++) {
    const char *c = identifier;
    uint64_t number;

    if (take_text(&c, driver->family) && take_u64(&c, &number) && *c == '/')
      return true;
  }
  return starts_with(identifier, "host/");
}

static bool is_in_catalogue(const char *name, bool with_label) {
  char label[LONG_LABEL_SIZE];

  for (enum metric metric = M_NONE + 1; metric < METRIC_COUNT; metric++)
    if (metric_matches(metric, name, label) && (with_label || !*label))
      return true;
  return false;
}

bool spelling_is_possible(const char *identifier,
                          const struct options *options) {
  return has_possible_instance(identifier, options) &&
         is_in_catalogue(name_of(identifier), true);
}

static int compare(const void *a, const void *b) { return strcmp(a, b); }

void spelling_see_sent(const char *identifier) {
  if (!tfind(name_of(identifier), &sent, compare))
    tsearch(strdup(name_of(identifier)), &sent, compare);
}

void spelling_expect_sent(const char *identifier, const char *file, int line) {
  const char *name = name_of(identifier);
  char place[PATH_SIZE];

  if (is_in_catalogue(name, false))
    return;
  snprintf(place, sizeof place, "%s:%d", file, line);
  buffer_append(&expected, name, strlen(name) + 1);
  buffer_append(&expected, place, strlen(place) + 1);
}

__attribute__((destructor)) static void check_labels(void) {
  bool failed = false;

  for (size_t at = 0; at < expected.size;) {
    const char *name = expected.data + at;
    const char *place = name + strlen(name) + 1;

    at += strlen(name) + strlen(place) + 2;
    if (tfind(name, &sent, compare))
      continue;
    fprintf(stderr,
            "%s: no test has seen %s sent. If it is spelt right, use "
            "assert_label_absent().\n",
            place, name);
    failed = true;
  }
  if (failed)
    _exit(EXIT_FAILURE);
}
