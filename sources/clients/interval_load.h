/* A GPU's load over one interval, from the rounds of fdinfo_usage.h.
 *
 * When a client leaves, its work since the last round is lost. Such a round is
 * left out of the mean if the other rounds cover at least half of the interval.
 * If they do not, all rounds count, and the mean is marked as too low. */
#ifndef GPU_CLIENTS_INTERVAL_LOAD_H
#define GPU_CLIENTS_INTERVAL_LOAD_H

#include "sources/clients/fdinfo_usage.h"

struct load_sum {
  double seconds;
  struct load busy, at_max; /* percent times seconds */
};

struct interval_load {
  struct load_sum all;
  struct load_sum whole; /* of the rounds from which no work is missing */
};

struct interval_means {
  struct load busy, at_max;
  struct load booked; /* the mean of all rounds */
  bool too_low;
};

/* Adds the round that has just ended. */
void interval_load_add(struct interval_load *load, const struct usage *usage);

/* Ends the interval and begins the next. */
struct interval_means interval_load_take(struct interval_load *load);

#endif
