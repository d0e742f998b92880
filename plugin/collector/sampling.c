#include "plugin/collector/sampling.h"

enum { IDLE_RUN_FIRST = 10, IDLE_RUN_MAX = 300, DOUBLINGS_MAX = 5 };

#define PAUSE_MARGIN_SECONDS 1.0

/* Uniform in [0, 1), from the top bits of Knuth's 64-bit linear congruential
 * generator. */
static double random_fraction(uint64_t *state) {
  *state =
      *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (double)(*state >> 11) / 0x1p53;
}

static void place_sample(struct slots *slots) {
  slots->due = slots->start + slots->length * random_fraction(&slots->random);
}

void slots_start(struct slots *slots, double now, double length,
                 uint64_t seed) {
  *slots = (struct slots){.length = length, .start = now, .random = seed};
  place_sample(slots);
}

void slots_advance(struct slots *slots, double now) {
  slots->start += slots->length;
  if (slots->start + slots->length < now)
    slots->start = now;
  place_sample(slots);
}

void pause_see_power(struct idle_pause *pause, double now, bool asleep) {
  if (asleep) {
    *pause = (struct idle_pause){0};
  } else if (pause->paused && now >= pause->until) {
    pause->paused = false;
    if (pause->failures < DOUBLINGS_MAX)
      pause->failures++;
  }
}

void pause_see_sample(struct idle_pause *pause, double now, bool idle,
                      double gap, double timer) {
  unsigned needed = (unsigned)IDLE_RUN_FIRST << pause->failures;

  /* If the idle timer is only a little shorter than the gap between samples,
   * it seldom runs out before the next one. So that needs pauses too. */
  bool reads_keep_it_awake = timer >= 0.9 * gap;

  pause->idle_run = idle && reads_keep_it_awake ? pause->idle_run + 1 : 0;
  if (pause->idle_run >= needed || pause->idle_run >= IDLE_RUN_MAX) {
    pause->paused = true;
    pause->until = now + timer + PAUSE_MARGIN_SECONDS;
    pause->idle_run = 0;
  }
}
