/* Episodes that a GPU's operator should hear of. Each is about one value. It
 * raises one event when it begins, and an OKAY when it ends. Unlike the log,
 * this never leaves out a repeat. */
#ifndef GPU_COLLECTOR_EVENTS_H
#define GPU_COLLECTOR_EVENTS_H

#include "plugin/collector/sink.h"

enum episode_kind {
  EPISODE_DOWN,
  EPISODE_BRIEF_OUTAGE,
  EPISODE_RESET,
  EPISODE_FALSE_LOAD,
  EPISODE_KINDS
};

struct episodes {
  bool lasts[EPISODE_KINDS];
};

/* `reason` says what is wrong in this report, or is NULL if nothing is. */
void episode_update(struct episodes *episodes, enum episode_kind kind,
                    const char *reason, const char *instance,
                    struct sink *sink);

#endif
