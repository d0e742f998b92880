/* Lists of words, written as "a, b, c", and what a misspelt word may mean.
 * Letter case never counts. */
#ifndef GPU_CHECK_CHOICES_H
#define GPU_CHECK_CHOICES_H

#include "plugin/check/findings.h"

/* A choice that does not fit is left out. */
void add_choice(char choices[MESSAGE_SIZE], const char *choice);
bool is_choice(const char *word, const char *choices);

/* The cure names the choice that is nearest to the word, or else all. */
void set_cure_from_choices(struct finding *finding, const char *word,
                           const char *choices);

/* How many letters must be added, dropped, changed or swapped to turn one word
 * into the other. */
size_t spelling_distance(const char *a, const char *b);

#endif
