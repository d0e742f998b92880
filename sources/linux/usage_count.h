/* A GPU's load from the usage count of runtime PM.
 *
 *   power/runtime_usage   how many users hold the device awake. It exists with
 *                         CONFIG_PM_ADVANCED_DEBUG, anyone may read it, and a
 *                         read wakes nothing
 *
 * Some drivers take a reference when they hand a job to the hardware, and drop
 * it when the job ends. For those, the count tells whether the GPU has work at
 * this instant. Check in the driver that nothing else holds one for long. */
#ifndef GPU_LINUX_USAGE_COUNT_H
#define GPU_LINUX_USAGE_COUNT_H

#include "sources/core/file.h"

/* A sample is only 0 or 100, but it is cheap. With this many in each second,
 * the standard error of a mean over 5 minutes is at most 1.5 points. */
enum { USAGE_COUNT_SAMPLES = 4 };

struct usage_count {
  double jobs;
  struct cause cause; /* of `jobs` */
  double changed;     /* when `jobs` last changed */
};

bool usage_count_exists(struct reader_ctx *ctx, const char *device);

/* Returns 100 if the device has a job now, 0 if it has none, or NAN. */
double usage_count_sample(struct reader_ctx *ctx, struct usage_count *count,
                          const char *device);

/* The next two look at the last samples of a GPU's `n` devices. */

/* Returns 100 if any had a job, 0 if none had, or NAN. */
double usage_count_busy(struct reader_ctx *ctx,
                        const struct usage_count *counts, size_t n);

/* A driver that leaks a reference looks busy for ever. Returns 1 if any device
 * has had the same number of jobs in every sample for 5 minutes, else 0. It is
 * NAN if the load is. */
double usage_count_suspect(struct reader_ctx *ctx,
                           const struct usage_count *counts, size_t n);

#endif
