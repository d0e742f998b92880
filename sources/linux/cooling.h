/* Cooling devices, through which the kernel slows a hot GPU
 * (Documentation/driver-api/thermal/sysfs-api.rst). */
#ifndef GPU_LINUX_COOLING_H
#define GPU_LINUX_COOLING_H

#include "sources/core/file.h"
#include "sources/util/counter.h"

struct cooling {
  char dir[PATH_SIZE];
  struct counter held_back, all;
};

/* Finds the cooling device whose type is DEVICE or "devfreq-DEVICE". */
bool cooling_find_device(struct reader_ctx *ctx, struct cooling *cooling,
                         const char *device);

/* Before Linux 5.11 the type is thermal-devfreq-N, which names no device, and
 * vendors' drivers have names of their own. This finds such a cooling device of
 * a machine's only GPU, given its zone and its devfreq directory. Either may be
 * "". */
bool cooling_find_unnamed(struct reader_ctx *ctx, struct cooling *cooling,
                          const char *zone, const char *devfreq);

/* Does this zone control the cooling device that has this directory? */
bool cooling_is_bound(struct reader_ctx *ctx, const char *cooling,
                      const char *zone);

/* Returns 100 if the GPU is being throttled, and 0 if not. */
double cooling_now(struct reader_ctx *ctx, const struct cooling *cooling);

/* Percent of the time since the last call for which the GPU was throttled. It
 * needs a kernel with CONFIG_THERMAL_STATISTICS. */
double cooling_share(struct reader_ctx *ctx, struct cooling *cooling);

#endif
