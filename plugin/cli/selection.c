#include "plugin/cli/selection.h"

#include "plugin/cli/arguments.h"
#include "plugin/cli/value_text.h"
#include "plugin/collector/sink.h"
#include "sources/core/registry.h"
#include "sources/util/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { SUGGESTIONS_MAX = 6, COMMON_START = 3 };

struct pattern {
  char text[MESSAGE_SIZE];
  const char *instance, *name; /* both point into the text, or are constants */
};

/* The words that `top` and `--format line` show, where they are not names. */
static const char *const screen_words[][2] = {
    {"used", "percent-shader_active*"},
    {"clock", "frequency-core*"},
    {"mem", "percent-memory_full"},
    {"temp", "temperature"},
    {"npu", "*npu*"},
    {"outages", "count-outages_total"},
    {"resets", "count-resets_total"},
    {"energy", "energy-*"},
};

static bool is_instance(const char *word) {
  const struct driver *driver;
  uint64_t number;

  for (size_t i = 0; (driver = driver_at(i)); i++) {
    const char *rest = word;

    if (take_text(&rest, driver->family) && take_u64(&rest, &number) && !*rest)
      return true;
  }
  return strcmp(word, HOST_INSTANCE) == 0;
}

static void split_name(struct pattern *pattern, const char *name) {
  text_copy(pattern->text, sizeof pattern->text, name);
  for (char *c = pattern->text; *c; c++)
    *c = (char)tolower((unsigned char)*c);

  char *slash = strrchr(pattern->text, '/');

  pattern->instance = "*";
  pattern->name = pattern->text;
  if (!slash)
    return;
  *slash = '\0';
  pattern->name = slash + 1;
  slash = strrchr(pattern->text, '/');
  pattern->instance = slash ? slash + 1 : pattern->text;
  take_text(&pattern->instance, "gpu-");
}

static void pattern_init(struct pattern *pattern, const char *name) {
  split_name(pattern, name);
  if (is_instance(pattern->name)) {
    pattern->instance = pattern->name;
    pattern->name = "*";
  }
  for (size_t i = 0; i < COUNT_OF(screen_words); i++)
    if (strcmp(pattern->name, screen_words[i][0]) == 0)
      pattern->name = screen_words[i][1];
}

static bool matches(const char *pattern, const char *text) {
  return fnmatch(pattern, text, 0) == 0;
}

static bool has_name(const struct value *value, const char *name) {
  char identifier[IDENTIFIER_SIZE];
  char stem[IDENTIFIER_SIZE]; /* up to the label, as the shell completes it */

  value_identifier(identifier, value);
  value_identifier(stem, &(struct value){.metric = value->metric});
  stem[strcspn(stem, "*")] = '\0';

  /* A missing value may have a "*" for its label, and so be a pattern too. */
  for (const char *const *form =
           NAMES(identifier, strchr(identifier, '-') + 1, stem,
                 groups[catalogue[value->metric].group].name);
       *form; form++)
    if (matches(name, *form) || matches(*form, name))
      return true;
  return false;
}

bool selection_has(const char *name, const char *instance,
                   const struct value *value) {
  struct pattern pattern;

  pattern_init(&pattern, name);
  return matches(pattern.instance, instance) && has_name(value, pattern.name);
}

/* Lists the first few identifiers that have `part` in them. */
static void suggest(char list[MESSAGE_SIZE], const char *part) {
  char identifier[IDENTIFIER_SIZE];
  int count = 0;

  for (enum metric metric = M_NONE + 1;
       metric < METRIC_COUNT && count < SUGGESTIONS_MAX; metric++) {
    size_t length = strlen(list);

    value_identifier(identifier, &(struct value){.metric = metric});
    if (strstr(identifier, part))
      snprintf(list + length, MESSAGE_SIZE - length, "%s%s",
               count++ ? ", " : "; similar names are ", identifier);
  }
}

void selection_check(const char *name) {
  struct pattern pattern;
  char similar[MESSAGE_SIZE] = "";
  char start[COMMON_START + 1];

  pattern_init(&pattern, name);
  for (enum metric metric = M_NONE + 1; metric != METRIC_COUNT; metric++)
    if (has_name(&(struct value){.metric = metric}, pattern.name))
      return;

  /* A wildcard may stand for part of a label, which only the machine knows. */
  if (strpbrk(pattern.name, "*?["))
    return;

  const char *dash = strchr(pattern.name, '-');

  text_copy(start, sizeof start, dash ? dash + 1 : pattern.name);
  suggest(similar, pattern.name);
  if (!*similar)
    suggest(similar, start);
  fail(EXIT_USAGE, "%s: no such value or group%s", name,
       *similar ? similar : "; `collectd-gpu explain` lists them");
}
