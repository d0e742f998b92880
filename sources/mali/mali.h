/* What Mali's drivers have in common. */
#ifndef GPU_MALI_H
#define GPU_MALI_H

#include "sources/linux/soc.h"

/* Samples the `load` that Rockchip's kernels add to devfreq, and calls
 * soc_sample(). */
void mali_sample_load(struct reader_ctx *ctx, const struct soc *soc);

#endif
