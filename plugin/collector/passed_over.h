/* Names the display and accelerator devices that no family reads, so that a
 * user can see why a GPU is missing. */
#ifndef GPU_COLLECTOR_PASSED_OVER_H
#define GPU_COLLECTOR_PASSED_OVER_H

#include "sources/core/context.h"

/* Adds the device in `dir` to the list, with its driver. It does nothing if
 * that driver is a family's, or if the device is in the list already. */
void passed_over_add(struct reader_ctx *ctx, char list[MESSAGE_SIZE],
                     const char *dir, const char *address);

/* Adds each device that has a node in /dev/dri or /dev/accel. */
void passed_over_add_nodes(struct reader_ctx *ctx, char list[MESSAGE_SIZE]);

#endif
