#include "plugin/check/findings.h"

#include "sources/util/parse.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *memory) {
  if (!memory)
    errx(EXIT_FAILURE, "out of memory");
  return memory;
}

static int compare_places(struct place a, struct place b) {
  int order = strcmp(a.file, b.file);

  return order ? order : (a.line > b.line) - (a.line < b.line);
}

struct finding *add_finding(struct findings *findings, enum finding_level level,
                            struct place place, const char *format, ...) {
  static struct finding discarded;
  struct finding finding = {place, level};
  size_t at = findings->count;
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(finding.problem, sizeof finding.problem, format, arguments);
  va_end(arguments);

  while (at > 0 && compare_places(findings->item[at - 1].place, place) > 0)
    at--;

  /* A file that is included twice has each of its faults only once. */
  for (size_t i = at;
       i > 0 && compare_places(findings->item[i - 1].place, place) == 0; i--)
    if (strcmp(findings->item[i - 1].problem, finding.problem) == 0)
      return &findings->item[i - 1];

  if (findings->count == FINDINGS_MAX) {
    findings->overflowed = true;
    return &discarded;
  }
  findings->item = allocated(array_grow(findings->item, findings->count,
                                        &findings->capacity, sizeof finding));
  memmove(&findings->item[at + 1], &findings->item[at],
          (findings->count++ - at) * sizeof finding);
  findings->item[at] = finding;
  return &findings->item[at];
}

void set_cure(struct finding *finding, const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(finding->cure, sizeof finding->cure, format, arguments);
  va_end(arguments);
}

void place_text(char text[MESSAGE_SIZE], struct place place) {
  if (place.line)
    snprintf(text, MESSAGE_SIZE, "%s:%u", place.file, place.line);
  else
    text_copy(text, MESSAGE_SIZE, place.file);
}

size_t findings_count(const struct findings *findings,
                      enum finding_level at_least) {
  size_t count = 0;

  for (size_t i = 0; i < findings->count; i++)
    count += findings->item[i].level >= at_least;
  return count;
}

void findings_free(struct findings *findings) {
  free(findings->item);
  *findings = (struct findings){0};
}
