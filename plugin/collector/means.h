/* Averages the samples of an interval. */
#ifndef GPU_COLLECTOR_MEANS_H
#define GPU_COLLECTOR_MEANS_H

#include "sources/core/values.h"

struct means {
  bool needs_every_sample; /* see struct reader */
  struct mean *item;
  size_t count, capacity;
};

void means_add(struct means *means, const struct values *sample);

/* Puts the mean of each metric's known samples among `values`, and the highest
 * sample of busy if `peak`. Then starts a new interval. A mean is unknown
 * unless at least half of its samples are known. */
void means_take(struct means *means, struct values *values, bool peak);

void means_free(struct means *means);

#endif
