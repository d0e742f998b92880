#include "plugin/check/choices.h"

#include "sources/util/parse.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define SEPARATOR ", "

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(const char *a, const char *b) {
  /* Between the first i letters of a and the first j of b. */
  uint8_t distance[NAME_SIZE + 1][NAME_SIZE + 1];
  size_t a_length = strnlen(a, NAME_SIZE);
  size_t b_length = strnlen(b, NAME_SIZE);

  for (size_t i = 0; i <= a_length; i++)
    for (size_t j = 0; j <= b_length; j++) {
      size_t best = i + j;

      if (i > 0 && j > 0) {
        best = smaller(distance[i - 1][j], distance[i][j - 1]) + 1;
        best = smaller(best, (size_t)distance[i - 1][j - 1] +
                                 !same_letter(a[i - 1], b[j - 1]));
      }
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
          same_letter(a[i - 2], b[j - 1]))
        best = smaller(best, (size_t)distance[i - 2][j - 2] + 1);
      distance[i][j] = (uint8_t)best;
    }
  return distance[a_length][b_length];
}

void add_choice(char choices[MESSAGE_SIZE], const char *choice) {
  size_t length = strlen(choices);

  if (length + strlen(choice) + sizeof SEPARATOR <= MESSAGE_SIZE)
    snprintf(choices + length, MESSAGE_SIZE - length, "%s%s",
             length ? SEPARATOR : "", choice);
}

bool is_choice(const char *word, const char *choices) {
  while (*choices) {
    size_t length = strcspn(choices, SEPARATOR);

    if (strncasecmp(word, choices, length) == 0 && !word[length])
      return true;
    choices += length + strspn(choices + length, SEPARATOR);
  }
  return false;
}

void set_cure_from_choices(struct finding *finding, const char *word,
                           const char *choices) {
  size_t limit = strlen(word) > 5 ? 2 : 1;
  char list[MESSAGE_SIZE];
  const char *nearest = NULL;
  bool tied = false;
  char *rest;

  text_copy(list, sizeof list, choices);
  for (const char *choice = strtok_r(list, SEPARATOR, &rest); choice;
       choice = strtok_r(NULL, SEPARATOR, &rest)) {
    size_t distance = spelling_distance(word, choice);

    if (distance > limit)
      continue;
    tied = nearest && distance == limit;
    nearest = choice;
    limit = distance;
  }
  if (nearest && !tied)
    set_cure(finding, "write %s, if that is what you meant", nearest);
  else if (*choices)
    set_cure(finding, "remove it, or write one of %s", choices);
  else
    set_cure(finding, "remove it");
}
