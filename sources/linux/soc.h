/* What the kernel's frameworks know of any GPU on a system-on-chip: its clock,
 * temperature, throttling and time awake. None of it wakes the GPU. */
#ifndef GPU_LINUX_SOC_H
#define GPU_LINUX_SOC_H

#include "sources/linux/devfreq.h"
#include "sources/linux/runtime_pm.h"
#include "sources/linux/thermal.h"

#define SOC_METRICS                                                            \
  M_AWAKE_SHARE, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT, M_TEMPERATURE_CORE, \
      M_THROTTLED

struct soc {
  char devfreq[PATH_SIZE];
  char zone[PATH_SIZE];
  const char *clock; /* in debugfs, for a GPU with no devfreq; may be NULL */

  /* For a zone with quirks. If NULL, thermal_celsius() reads it. */
  double (*read_celsius)(struct reader_ctx *ctx, const char *zone);

  struct cooling cooling;
  struct runtime_pm pm;
};

/* `zone_types` are the names that the GPU's zone goes by, the likeliest first.
 * The options Clock and ThermalZone overrule what is found. */
void soc_scan(struct reader_ctx *ctx, struct soc *soc,
              const char *const *zone_types);

/* The clock that is set. It does not fall to 0 when the GPU is off. */
double soc_configured_clock(struct reader_ctx *ctx, const struct soc *soc);

/* If this returns true, emit NAN for a clock. The NAN becomes 0. */
bool soc_is_off(struct reader_ctx *ctx);

/* Emits clock and throttling, and returns the clock. */
double soc_sample(struct reader_ctx *ctx, const struct soc *soc);

void soc_read(struct reader_ctx *ctx, struct soc *soc);

/* soc_read() without the time awake, for a GPU that is several devices. */
void soc_read_sensors(struct reader_ctx *ctx, struct soc *soc);

/* For a driver whose load is a window: emits it as a sample of busy, with
 * soc_sample() and the load that it would be at the clock limit. */
void soc_sample_load(struct reader_ctx *ctx, const struct soc *soc,
                     double busy);

#endif
