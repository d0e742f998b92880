/* Turns text from outside into part of an identifier, which may hold only
 * [a-z0-9_]. */
#ifndef GPU_UTIL_LABEL_H
#define GPU_UTIL_LABEL_H

#include "sources/core/catalogue.h"

enum { LABELS_MAX = 128 };

/* Labels that must differ from each other, such as a board's rails. */
struct labels {
  size_t count;
  char label[LABELS_MAX][LABEL_SIZE];
};

bool label_is_plain(const char *text);

/* Converts letters to lower case, and any byte that is not a letter or a digit
 * to "_". The result is never empty. */
void label_fold(char label[LABEL_SIZE], const char *text);

/* The same, with more room. A text that is still too long ends in a checksum of
 * all of it, because names of boards often differ only in their last word. */
void label_fold_long(char label[LONG_LABEL_SIZE], const char *text);

/* Calls label_fold(), and appends "_2", "_3" and so on if the label is already
 * in use. Returns NULL if the set is full. */
const char *labels_add(struct labels *labels, const char *text);

/* The same, in place of an earlier label. */
void labels_replace(struct labels *labels, size_t place, const char *text);

#endif
