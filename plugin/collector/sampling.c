#include "plugin/collector/sampling.h"

enum { IDLE_RUN_FIRST = 10, IDLE_RUN_MAX = 300, DOUBLINGS_MAX = 5 };

#define REST_MARGIN_SECONDS 1.0

/* Uniform in [0, 1), from the top bits of Knuth's 64-bit congruence. */
static double draw(uint64_t *state) {
  *state =
      *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (double)(*state >> 11) / 0x1p53;
}

static void place_sample(struct slots *slots) {
  slots->due = slots->start + slots->length * draw(&slots->random);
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

void rest_see_power(struct rest *rest, double now, bool asleep) {
  if (asleep) {
    *rest = (struct rest){0};
  } else if (rest->resting && now >= rest->until) {
    rest->resting = false;
    if (rest->failures < DOUBLINGS_MAX)
      rest->failures++;
  }
}

void rest_see_sample(struct rest *rest, double now, bool idle, double gap,
                     double timer) {
  unsigned needed = (unsigned)IDLE_RUN_FIRST << rest->failures;

  /* A timer only just shorter than the gap runs out too seldom to count on. */
  bool reads_keep_it_awake = timer >= 0.9 * gap;

  rest->idle_run = idle && reads_keep_it_awake ? rest->idle_run + 1 : 0;
  if (rest->idle_run >= needed || rest->idle_run >= IDLE_RUN_MAX) {
    rest->resting = true;
    rest->until = now + timer + REST_MARGIN_SECONDS;
    rest->idle_run = 0;
  }
}
