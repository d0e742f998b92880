/* System RAM, for a GPU that has no memory of its own. */
#ifndef GPU_LINUX_SYSTEM_MEMORY_H
#define GPU_LINUX_SYSTEM_MEMORY_H

#include "sources/core/file.h"

/* Emits percent-memory_full: the share of MemTotal in /proc/meminfo that is not
 * MemAvailable. So cache that the kernel can drop does not count as in use. */
void system_memory_read(struct reader_ctx *ctx);

#endif
