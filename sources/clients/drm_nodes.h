/* Finds the nodes in /dev/dri that lead to a GPU. */
#ifndef GPU_CLIENTS_DRM_NODES_H
#define GPU_CLIENTS_DRM_NODES_H

#include "sources/core/file.h"

enum { DRM_NODES_MAX = 4 };

struct drm_nodes {
  size_t count;
  unsigned minor[DRM_NODES_MAX];
};

/* For `scan`. If the GPU's own device has no nodes, it takes those of a device
 * with one of `node_drivers`, which may be NULL. If it finds none, it leaves
 * `nodes` as it was. */
void drm_find_nodes(struct reader_ctx *ctx, const char *const *node_drivers,
                    struct drm_nodes *nodes);

#endif
