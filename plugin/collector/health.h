/* Decides whether a GPU is up, and tells of its outages and resets. */
#ifndef GPU_COLLECTOR_HEALTH_H
#define GPU_COLLECTOR_HEALTH_H

#include "plugin/collector/inventory.h"

/* Adds gauge-up and count-outages_total. `primary` may be NULL. */
void health_report(struct device *device, const struct assignment *primary,
                   double now, struct values *values, struct sink *sink);

/* Raises the events that depend on the readers' values. */
void health_raise_events(struct device *device, double now,
                         const struct values *values, struct sink *sink);

#endif
