/* Thermal zones and cooling devices
 * (Documentation/driver-api/thermal/sysfs-api.rst). */
#ifndef GPU_LINUX_THERMAL_H
#define GPU_LINUX_THERMAL_H

#include "sources/core/file.h"
#include "sources/util/counter.h"

#define THERMAL_CLASS "/sys/class/thermal"

struct cooling {
  char dir[PATH_SIZE];
  struct counter held_back, all;
};

/* Finds the zone whose type comes first in `types`, in any letter case. */
bool thermal_find_zone(struct reader_ctx *ctx, char zone[PATH_SIZE],
                       const char *const *types);

double thermal_celsius(struct reader_ctx *ctx, const char *zone);

/* Finds the cooling device that slows the GPU: by the GPU's address in its
 * type, or else as the devfreq one that is bound to the GPU's zone. */
bool cooling_find(struct reader_ctx *ctx, struct cooling *cooling,
                  const char *zone);

/* Finds the one whose type is DEVICE or "devfreq-DEVICE". */
bool cooling_find_device(struct reader_ctx *ctx, struct cooling *cooling,
                         const char *device);

/* 100 if the GPU is being held back, else 0: a sample. */
double cooling_now(struct reader_ctx *ctx, const struct cooling *cooling);

/* Percent of the time since the last call, where the kernel keeps count. */
double cooling_share(struct reader_ctx *ctx, struct cooling *cooling);

#endif
