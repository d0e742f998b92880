/* The release of Jetson Linux, which says more than that of its Ubuntu. */
#ifndef GPU_TEGRA_RELEASE_H
#define GPU_TEGRA_RELEASE_H

#include "sources/core/file.h"

/* A DRIVER's `system_release`. It gives a name such as "L4T 35.4.1". */
bool l4t_release(struct reader_ctx *ctx, char *name, size_t size);

#endif
