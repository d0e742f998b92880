/* What a machine and a device are, for the values gauge-info_*. Each function
 * leaves the name empty if it is not known. None reads a serial number. */
#ifndef GPU_LINUX_IDENTITY_H
#define GPU_LINUX_IDENTITY_H

#include "sources/core/file.h"

#define OS_RELEASE "/etc/os-release"

/* Long enough for any board's name. It is shortened later, with a checksum. */
enum { IDENTITY_SIZE = 128 };

/* The device tree's model, or else the product's name from DMI. */
void identify_board(struct reader_ctx *ctx, char name[IDENTITY_SIZE]);

/* The distribution and its version, such as "debian 12". */
void identify_distribution(struct reader_ctx *ctx, char name[IDENTITY_SIZE]);

void identify_kernel(struct reader_ctx *ctx, char name[IDENTITY_SIZE]);

/* What the bus calls ctx->gpu: its first `compatible` in the device tree, or
 * its PCI IDs, as in "pci 8086:46d1". It wakes nothing. */
void identify_device(struct reader_ctx *ctx, char name[IDENTITY_SIZE]);

#endif
