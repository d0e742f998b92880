/* What the kernel's frameworks know of any GPU on a system-on-chip: its clock,
 * temperature, throttling and time awake, and the RAM that it shares. No read
 * wakes the GPU.
 *
 * An NPU gets the same, apart from throttling. No sensor that is found by a
 * GPU's name is given to it. */
#ifndef GPU_LINUX_SOC_H
#define GPU_LINUX_SOC_H

#include "sources/linux/clk.h"
#include "sources/linux/cooling.h"
#include "sources/linux/devfreq.h"
#include "sources/linux/runtime_pm.h"
#include "sources/linux/thermal.h"

/* What is sent with `gpu_only`, and without it. */
#define SOC_GPU_METRICS                                                        \
  M_AWAKE_SHARE, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT, M_TEMPERATURE_CORE, \
      M_THROTTLED, M_THROTTLED_NOW
#define SOC_METRICS SOC_GPU_METRICS, M_TEMPERATURE_ZONE, M_MEMORY_FULL
#define SOC_NPU_METRICS                                                        \
  M_AWAKE_SHARE, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT, M_TEMPERATURE_CORE, \
      M_TEMPERATURE_ZONE, M_MEMORY_FULL

struct soc {
  /* A family may set these before it calls soc_scan(). */
  const char *clock;     /* the usual name of the GPU's clock in debugfs */
  const char *zone_type; /* the GPU's zone, if its type does not say "GPU" */
  bool several_gpus;     /* so a name alone does not tie a sensor to this one */
  bool always_chip_zones; /* see struct zone_search */

  /* The family has its own readers for the board's other zones, for the clocks
   * in debugfs and for system RAM. */
  bool gpu_only;

  /* For a zone with quirks. If NULL, thermal_celsius() reads it. */
  double (*read_celsius)(struct reader_ctx *ctx, const char *zone);

  /* soc_scan() finds these. */
  char devfreq[PATH_SIZE];
  char clock_found[NAME_SIZE]; /* in debugfs; "" if devfreq gives the clock */
  struct cause clock_hidden;   /* why debugfs could not be searched for it */
  struct gpu_zones zones;
  struct cooling cooling;

  struct runtime_pm pm;
};

/* The options Clock and ThermalZone overrule what is found. */
void soc_scan(struct reader_ctx *ctx, struct soc *soc);

/* The clock that is set. It does not fall to 0 when the GPU is off. */
double soc_configured_clock(struct reader_ctx *ctx, const struct soc *soc);

/* The same while the GPU is on. While it is off, this returns NAN, which
 * becomes 0 when it is emitted, provided that there is a file for the clock. */
double soc_running_clock(struct reader_ctx *ctx, const struct soc *soc);

/* soc_running_clock() for another of the GPU's clocks, by its name in debugfs.
 */
double soc_engine_clock(struct reader_ctx *ctx, const char *name);

/* If this returns true, emit NAN for a clock. The NAN becomes 0, so first make
 * sure that the clock can be read when the GPU is on. */
bool soc_is_off(struct reader_ctx *ctx);

/* Emits percent-throttled and gauge-throttled_thermal from the cooling device.
 */
void soc_sample_throttling(struct reader_ctx *ctx, const struct soc *soc);

/* Emits clock and throttling, and returns the clock. */
double soc_sample(struct reader_ctx *ctx, const struct soc *soc);

void soc_read(struct reader_ctx *ctx, struct soc *soc);

/* The part of soc_read() that reads the cooling device's statistics. */
void soc_read_throttling(struct reader_ctx *ctx, struct soc *soc);

/* soc_read() without the time awake, for a GPU that is several devices. */
void soc_read_sensors(struct reader_ctx *ctx, struct soc *soc);

/* For a driver that gives its load over a short recent period. Emits `busy` as
 * a sample, calls soc_sample(), and emits the load at the clock limit. */
void soc_sample_load(struct reader_ctx *ctx, const struct soc *soc,
                     double busy);

#endif
