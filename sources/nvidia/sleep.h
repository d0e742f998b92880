/* Whether a GPU on the nvidia driver can sleep. No read wakes it. */
#ifndef GPU_NVIDIA_SLEEP_H
#define GPU_NVIDIA_SLEEP_H

#include "sources/core/context.h"

/* Seconds of idleness before the GPU sleeps, or 0 if it never does. */
double nvidia_idle_timer(struct reader_ctx *ctx, bool is_thor);

/* Does some process use CUDA? That keeps its GPU awake, even when idle. */
bool nvidia_cuda_is_in_use(struct reader_ctx *ctx);

#endif
