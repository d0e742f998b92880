#ifndef GPU_TEGRA_H
#define GPU_TEGRA_H

#include "sources/core/context.h"

/* Wakes nothing. Runtime PM will not do in its place: with railgating off, it
 * calls a GPU active that was never started. */
enum power nvgpu_power(struct reader_ctx *ctx);

#endif
