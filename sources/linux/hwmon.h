/* Hardware monitors (Documentation/hwmon/sysfs-interface.rst). Their numbers
 * change from boot to boot, so a chip is found by its name. */
#ifndef GPU_LINUX_HWMON_H
#define GPU_LINUX_HWMON_H

#include "sources/core/file.h"

#define HWMON_CLASS "/sys/class/hwmon"

/* Calls `visit` for each chip whose name is one of NAMES(...), with that name's
 * position. It reads no sensor. Call it from `scan`. */
void hwmon_each(struct reader_ctx *ctx, const char *const *names,
                void (*visit)(struct reader_ctx *ctx, const char *dir,
                              int which));

/* Returns NULL if the channel has no label. `kind` is "in", "temp", "power" and
 * so on. */
char *hwmon_label(struct reader_ctx *ctx, const char *dir, const char *kind,
                  unsigned channel);

double hwmon_volts(struct reader_ctx *ctx, const char *dir, unsigned channel);
double hwmon_amperes(struct reader_ctx *ctx, const char *dir, unsigned channel);
double hwmon_watts(struct reader_ctx *ctx, const char *dir, unsigned channel);

#endif
