/* A device's devfreq directory. Clocks are in Hz, and no read wakes the device
 * (Documentation/ABI/testing/sysfs-class-devfreq). */
#ifndef GPU_LINUX_DEVFREQ_H
#define GPU_LINUX_DEVFREQ_H

#include "sources/core/file.h"

#define DEVFREQ_CLASS "/sys/class/devfreq"

/* Some drivers create the directory only when the device is first powered on,
 * so call this in every scan. */
bool devfreq_find(struct reader_ctx *ctx, char dir[PATH_SIZE],
                  const char *device);

/* The clock that is set. It does not fall to 0 when the device sleeps. */
double devfreq_clock(struct reader_ctx *ctx, const char *dir);

/* The present cap, from the power mode, the user or heat. */
double devfreq_limit(struct reader_ctx *ctx, const char *dir);

/* The highest clock that the hardware offers. */
double devfreq_top(struct reader_ctx *ctx, const char *dir);

#endif
