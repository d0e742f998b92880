/* Energy, summed from power where no reader has a counter for it. */
#ifndef GPU_COLLECTOR_ENERGY_H
#define GPU_COLLECTOR_ENERGY_H

#include "sources/core/values.h"

/* Whichever is known first stays in use. A change from a sum to a counter would
 * look like a huge use of energy. */
enum energy_source { ENERGY_UNKNOWN, ENERGY_FROM_COUNTER, ENERGY_FROM_POWER };

struct energy_meters {
  double reported_at;
  struct energy_meter {
    enum energy_source source;
    bool knew_power; /* at the last report */
    double joules;
  } meter[COUNT_OF(supplies)];
};

/* Adds the totals to one report's values. */
void energy_add(struct energy_meters *meters, struct values *values, double now,
                double interval);

#endif
