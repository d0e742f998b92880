/* Turns the sums that drm.c has made into values. Only drm.c calls this. */
#ifndef GPU_CLIENTS_DRM_EMIT_H
#define GPU_CLIENTS_DRM_EMIT_H

#include "sources/clients/drm.h"

/* After the last round of an interval. */
void drm_emit(struct reader_ctx *ctx, const struct interval_means *means);

/* For when the clients cannot be read. Set the cause first. */
void drm_emit_unread(struct reader_ctx *ctx);

#endif
