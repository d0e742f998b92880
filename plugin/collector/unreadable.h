/* Keeps a series from being only zeros.
 *
 * While a GPU sleeps, its load and clocks count as 0 without a read. If such a
 * value cannot be read when the GPU is awake, only those zeros would be sent,
 * and a busy GPU would look idle. */
#ifndef GPU_COLLECTOR_UNREADABLE_H
#define GPU_COLLECTOR_UNREADABLE_H

#include "sources/core/values.h"

/* `history` has an item for each such value: 1 if it can be read, 0 if that is
 * not certain yet, and otherwise NAN with the cause. This updates it from the
 * values of a GPU that is awake. */
void unreadable_learn(struct values *history, const struct values *values);

/* For a GPU that sleeps: makes the zeros of unreadable values unknown. */
void unreadable_drop_zeros(const struct values *history, struct values *values);

#endif
