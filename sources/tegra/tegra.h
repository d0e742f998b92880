#ifndef GPU_TEGRA_H
#define GPU_TEGRA_H

#include "sources/core/context.h"

/* The GPU's power state, read without waking it. Runtime PM's state cannot be
 * used: with railgating off, it says "active" for a GPU that was never
 * started. */
enum power nvgpu_power(struct reader_ctx *ctx);

#endif
