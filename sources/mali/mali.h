/* What Mali's drivers have in common. */
#ifndef GPU_MALI_H
#define GPU_MALI_H

#include "sources/linux/soc.h"

/* A sample of the `load` that Rockchip's kernels add to devfreq, and with it
 * soc_sample(). */
void mali_sample_load(struct reader_ctx *ctx, const struct soc *soc);

#endif
