/* What Mali's drivers have in common. */
#ifndef GPU_MALI_H
#define GPU_MALI_H

#include "sources/common/soc.h"

#define MALI_ZONES NAMES("gpu-thermal", "gpu_thermal", "gpu0-thermal")

/* A sample of the `load` that Rockchip's kernels add to devfreq, and with it
 * soc_sample(). */
void mali_sample_load(struct probe *p, const struct soc *soc);

/* Parses that file: PERCENT@CLOCKHz. NAN if it is anything else. */
double mali_parse_load(const char *text);

/* Parses kbase's dvfs_utilization, whose counts are of 256 ns. */
bool kbase_parse_times(const char *text, double *busy, double *idle);

/* Finds a device's pages in kbase's gpu_memory, cutting the text up; or NAN. */
double kbase_parse_pages(char *text, const char *device);

#endif
