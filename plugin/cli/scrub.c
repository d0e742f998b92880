#include "plugin/cli/scrub.h"

#include "sources/core/capture_rule.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { RULES_MAX = 128 };

static const struct capture_rule *rules[RULES_MAX];
static size_t rule_count;

void capture_rule_register(const struct capture_rule *rule) {
  /* If a rule were dropped, private text could get into a capture. */
  if (rule_count == RULES_MAX)
    abort();
  rules[rule_count++] = rule;
}

static size_t number_of(struct scrubber *scrubber, const char *name) {
  struct buffer *names = &scrubber->names;
  size_t number = 0;

  for (size_t at = 0; at < names->size; number++) {
    if (strcmp(names->data + at, name) == 0)
      return number;
    at += strlen(names->data + at) + 1;
  }
  scrubber->short_of_memory |= !buffer_append(names, name, strlen(name) + 1);
  return number;
}

/* The new name has no digits, because digits could be mistaken for the
 * process's PID. */
const char *capture_rename(struct capture_file *file, char name[NAME_SIZE]) {
  if (!name[0])
    return name;

  size_t number = number_of(file->scrubber, name);
  char *end = stpcpy(name, "name_");

  do
    *end++ = (char)('a' + number % 26);
  while (number /= 26);
  *end = '\0';
  return name;
}

void capture_hide_values(struct capture_file *file, const char *const *keys) {
  while (file->text) {
    char *line = strsep(&file->text, "\n");
    const char *const *key = keys;

    while (*key && !strstr(line, *key))
      key++;
    if (*key)
      strstr(line, *key)[strlen(*key)] = '\0';
    fprintf(file->out, "%s%s%s", line, *key ? " 0" : "",
            file->text ? "\n" : "");
  }
}

const char *capture_copy_heading(struct capture_file *file) {
  const char *heading = next_line(&file->text);

  if (heading)
    fprintf(file->out, "%s\n", heading);
  return file->text;
}

/* If several rules match, the one with the longest pattern counts. */
static const struct capture_rule *find_rule(const char *path, bool is_link) {
  const struct capture_rule *best = NULL;

  for (size_t i = 0; i < rule_count; i++)
    if (rules[i]->is_link == is_link &&
        fnmatch(rules[i]->pattern, path, 0) == 0 &&
        (!best || strlen(rules[i]->pattern) > strlen(best->pattern)))
      best = rules[i];
  return best;
}

bool scrub(struct scrubber *scrubber, const char *path, bool is_link,
           struct buffer *content) {
  const struct capture_rule *rule = find_rule(path, is_link);
  char *clean = NULL;
  size_t size = 0;

  if (!rule)
    return true;

  FILE *out = open_memstream(&clean, &size);

  if (!out)
    return false;
  rule->rewrite(&(struct capture_file){path, content->data, out, scrubber});
  content->size = 0;

  bool complete = fclose(out) == 0 && !scrubber->short_of_memory &&
                  buffer_append(content, clean, size);

  free(clean);
  return complete;
}
