/* What the files of the Intel family have in common. */
#ifndef GPU_INTEL_H
#define GPU_INTEL_H

#include "sources/core/file.h"
#include "sources/util/counter.h"

#define MHZ 1e6

/* A GT is a part of the GPU with a clock of its own. From Meteor Lake on, the
 * video engines are in a second one. */
struct intel_gt {
  char dir[PATH_SIZE];
  const char *clock_file;    /* in MHz */
  const char *status_file;   /* 1 while throttled, for any reason */
  const char *reason_prefix; /* how the names of the reasons' files begin */
};

#define INTEL_GT_METRICS                                                       \
  M_CLOCK_CORE, M_ENGINE_CLOCK, M_THROTTLED, M_THROTTLED_NOW

/* Emits the clocks and throttling. `media` has an empty `dir` if there is none.
 * Returns true if the clock of either is running. */
bool intel_gts_read(struct reader_ctx *ctx, const struct intel_gt *render,
                    const struct intel_gt *media);

enum { INTEL_CAP_FILES = 4 };

enum intel_energy { ENERGY_NONE, ENERGY_CARD, ENERGY_CHIP };

/* The sensors of a discrete card. */
struct intel_card {
  char hwmon[PATH_SIZE];
  bool is_xe;

  enum intel_energy counting; /* which counter is in use */
  struct counter energy;
  double last_joules;  /* the last reading that succeeded, or 0 */
  double false_joules; /* how much of the counter is due to resets */
  bool slept;          /* since `last_joules` */

  bool cap_is_off[INTEL_CAP_FILES];
  bool fans_were_read; /* in the previous interval */
};

#define INTEL_CARD_METRICS                                                     \
  M_TEMPERATURE_CORE, M_POWER_GPU, M_ENERGY_GPU, M_POWER_CAP, M_VOLTAGE_CORE,  \
      M_FAN_SPEED

/* `awake` is the percent of the interval for which the card was powered. */
void intel_card_read(struct reader_ctx *ctx, struct intel_card *card,
                     double awake);

#endif
