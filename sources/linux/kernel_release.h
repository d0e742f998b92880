/* The release of the running kernel. */
#ifndef GPU_LINUX_KERNEL_RELEASE_H
#define GPU_LINUX_KERNEL_RELEASE_H

#include "sources/core/file.h"

struct kernel_release {
  unsigned major, minor;
};

/* Returns false also if the release cannot be read. Vendors add new code to old
 * kernels, so use this only where the driver's files cannot tell. */
bool kernel_is_before(struct reader_ctx *ctx, struct kernel_release release);

#endif
