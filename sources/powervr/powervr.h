/* What the PowerVR readers have in common. */
#ifndef GPU_POWERVR_H
#define GPU_POWERVR_H

#include "sources/core/context.h"

#define PVR_DDK "pvrsrvkm"

/* Returns how many GPUs the driver has, or 0 if that is unknown. Call it from
 * `scan`. */
size_t pvr_count_gpus(struct reader_ctx *ctx);

#endif
