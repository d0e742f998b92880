/* When to sample a GPU, and when to pause so that it can fall asleep. */
#ifndef GPU_COLLECTOR_SAMPLING_H
#define GPU_COLLECTOR_SAMPLING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Time is cut into slots, and each slot has one sample at a random moment. At
 * fixed moments, a load that repeats at the same rate could read as
 * anything from 0 to 100. */
struct slots {
  double length; /* 0: no samples between reads */
  double start;  /* of the slot whose sample is next */
  double due;
  uint64_t random;
};

void slots_start(struct slots *slots, double now, double length, uint64_t seed);

/* Moves on after a sample, past any slots that were missed. */
void slots_advance(struct slots *slots, double now);

/* Reads restart the GPU's idle timer. So after a run of idle samples they
 * pause, for long enough that the timer can run out. The load during a pause
 * counts as unknown. Simply sampling less often while idle would bias the mean.
 */
struct idle_pause {
  bool paused;
  double until;
  unsigned idle_run;
  unsigned failures; /* pauses without sleep, since the GPU last slept */
};

/* What the tasks of one GPU tell each other about pauses and delays. */
struct shared_pause {
  atomic_bool paused; /* set by the task that has the idle timer */

  /* How many of the other tasks saw work in their last read. The task that has
   * the timer may have no load of its own to go by. */
  atomic_int tasks_seeing_work;

  /* The primary reader has found that no read changes when the GPU sleeps. */
  atomic_bool touch_is_harmless;

  /* A slow read may hold a lock for which the other tasks' samples wait. */
  atomic_uint slow_reads_begun, slow_reads_ended;
};

/* Call with each look at the power state, before any waking read. */
void pause_see_power(struct idle_pause *pause, double now, bool asleep);

/* Call after each sample of a GPU that was awake and not paused. `gap` is the
 * usual time between samples, and `timer` is the GPU's idle timer. */
void pause_see_sample(struct idle_pause *pause, double now, bool idle,
                      double gap, double timer);

#endif
