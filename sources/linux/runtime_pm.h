/* A device's power/ directory. It is the kernel's own bookkeeping, so no read
 * of it wakes anything (Documentation/ABI/testing/sysfs-devices-power). */
#ifndef GPU_LINUX_RUNTIME_PM_H
#define GPU_LINUX_RUNTIME_PM_H

#include "sources/core/file.h"
#include "sources/util/counter.h"

struct runtime_pm {
  struct counter active, suspended;
};

enum power runtime_pm_state(struct reader_ctx *ctx, const char *device);

/* The same, but unknown while the device is still resuming: for files that
 * read its registers without waiting for it. */
enum power runtime_pm_settled_state(struct reader_ctx *ctx, const char *device);

/* The state of the GPU itself, for use as a reader's `power`. Unlike the two
 * above, it can return POWER_RESUMING. */
enum power runtime_pm_gpu(struct reader_ctx *ctx);

/* Seconds of idleness before the device sleeps; 0 if it never does. */
double runtime_pm_idle_timer(struct reader_ctx *ctx, const char *device);

/* Percent of the time since the last call that the device was powered. */
double runtime_pm_awake_share(struct reader_ctx *ctx, struct runtime_pm *pm,
                              const char *device);

enum control { CONTROL_UNKNOWN = -1, CONTROL_ON, CONTROL_AUTO };

/* Is the device kept on, or may it sleep? */
enum control runtime_pm_control(struct reader_ctx *ctx, const char *device);

#endif
