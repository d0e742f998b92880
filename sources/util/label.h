/* Text from outside, made fit for an identifier: only [a-z0-9_]. */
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

/* Lowers the case and turns every other byte into "_". Never empty. */
void label_fold(char label[LABEL_SIZE], const char *text);

/* Folds, and adds "_2", "_3" ... to a label that is taken. NULL when full. */
const char *labels_add(struct labels *labels, const char *text);

#endif
