/* The library's queue of kernels, which it sends to each GPU's receiver. */
#ifndef GPU_TRACE_OUTBOX_H
#define GPU_TRACE_OUTBOX_H

#include "sources/nvidia/trace/message.h"

/* Before any other call. False without a driver, or if the socket's path is too
 * long. */
bool outbox_open(void);

/* For any thread. `device` is CUDA's number for the GPU. */
void outbox_add(uint32_t device, const struct trace_kernel *kernel);
void outbox_note_loss(void);

/* For one thread only. It never waits for a receiver. */
void outbox_send(uint64_t complete_until);

#endif
