/* Thermal zones and cooling devices
 * (Documentation/driver-api/thermal/sysfs-api.rst). */
#ifndef GPU_THERMAL_H
#define GPU_THERMAL_H

#include "sources/util/counter.h"
#include "sources/core/file.h"

#define THERMAL_CLASS "/sys/class/thermal"

struct cooling {
  char dir[PATH_SIZE];
  struct counter held_back, all;
};

/* Finds the zone whose type comes first in `types`, in any letter case. */
bool thermal_find_zone(struct probe *p, char zone[PATH_SIZE],
                       const char *const *types);

/* NAN, and no complaint, while the sensor's block is power-gated. */
double thermal_celsius(struct probe *p, const char *zone);

/* Finds the cooling device that slows the GPU: by the GPU's address in its
 * type, or else as the devfreq one that is bound to the GPU's zone. */
bool cooling_find(struct probe *p, struct cooling *cooling, const char *zone);

/* Finds the one whose type is DEVICE or "devfreq-DEVICE". */
bool cooling_find_device(struct probe *p, struct cooling *cooling,
                         const char *device);

/* 100 if the GPU is being held back, else 0: a sample. */
double cooling_now(struct probe *p, const struct cooling *cooling);

/* Percent of the time since the last call, where the kernel keeps count. */
double cooling_share(struct probe *p, struct cooling *cooling);

#endif
