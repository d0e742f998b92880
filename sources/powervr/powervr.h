/* What the PowerVR readers have in common. */
#ifndef GPU_POWERVR_H
#define GPU_POWERVR_H

#include "sources/core/context.h"

#define PVR_DDK "pvrsrvkm"

/* For `scan`: how many GPUs this one's driver has, or 0 if that is unknown. */
size_t pvr_count_gpus(struct reader_ctx *ctx);

#endif
