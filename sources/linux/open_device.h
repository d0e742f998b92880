/* Finds which device a process has open, whatever the device's node is named.
 *
 * The link in /proc/PID/fd gives only the name, and a container may have the
 * host's renderD129 as its renderD128. A stat() of the link gives the true
 * number, and does not call the device's driver. A board keeps the answer in
 * the file /devices/PID/FD, as MAJOR:MINOR. */
#ifndef GPU_LINUX_OPEN_DEVICE_H
#define GPU_LINUX_OPEN_DEVICE_H

#include "sources/core/file.h"

/* Returns false, and leaves `minor_number` as it is, if it is unknown. */
bool open_device_minor(struct reader_ctx *ctx, unsigned pid, unsigned fd,
                       unsigned *minor_number);

#endif
