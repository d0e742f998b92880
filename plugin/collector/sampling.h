/* When to sample a GPU, and when to leave it alone. */
#ifndef GPU_PACE_H
#define GPU_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Time is cut into slots, and each slot has one sample at a random moment. At
 * fixed moments, a load that repeats at the same rate would read anything. */
struct slots {
  double length; /* 0: no samples between reads */
  double start;  /* of the slot whose sample is next */
  double due;
  uint64_t random;
};

void slots_start(struct slots *slots, double now, double length, uint64_t seed);

/* Moves on after a sample, past any slots that were missed. */
void slots_advance(struct slots *slots, double now);

/* Reads restart the GPU's idle timer, so a run of idle samples earns it a rest
 * in which the timer can run out. A rest is time unknown, not time idle:
 * merely sampling less often while idle would bias the mean. */
struct rest {
  bool resting;
  double until;
  unsigned idle_run;
  unsigned failures; /* rests that did not end in sleep, since it last slept */
};

/* Call with each look at the power state, before any waking read. */
void rest_see_power(struct rest *rest, double now, bool asleep);

/* Call after each sample of a GPU that was awake and not resting. `gap` is the
 * usual time between samples, and `timer` the GPU's. */
void rest_see_sample(struct rest *rest, double now, bool idle, double gap,
                     double timer);

#endif
