/* Tells whether a device's driver has been unbound and bound again. */
#ifndef GPU_LINUX_BINDING_H
#define GPU_LINUX_BINDING_H

#include "sources/core/file.h"

/* A number that changes when the driver binds to ctx->gpu anew, or 0 if it is
 * not known. A board gives it in the file /bindings/ADDRESS. */
uint64_t binding_number(struct reader_ctx *ctx);

#endif
