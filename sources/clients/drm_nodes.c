#include "sources/clients/drm_nodes.h"

#include "sources/clients/fdinfo_walk.h"

#define DRM_CLASS "/sys/class/drm"

static bool list_nodes(struct reader_ctx *ctx, const char *device,
                       struct drm_nodes *nodes) {
  struct drm_nodes found = {0};
  struct listing names;
  char dir[PATH_SIZE];

  path_join(dir, device, "drm");
  file_list(ctx, dir, "", &names);
  for (size_t i = 0; i < names.count && found.count < DRM_NODES_MAX; i++)
    found.count += drm_node_minor(names.name[i], &found.minor[found.count]);
  listing_free(&names);
  if (found.count)
    *nodes = found;
  return found.count > 0;
}

void drm_find_nodes(struct reader_ctx *ctx, const char *const *node_drivers,
                    struct drm_nodes *nodes) {
  struct listing names;

  if (list_nodes(ctx, ctx->gpu->dir, nodes) || !node_drivers)
    return;
  file_list(ctx, DRM_CLASS, "renderD", &names);
  for (size_t i = 0; i < names.count; i++) {
    char device[PATH_SIZE];

    path_format(device, DRM_CLASS "/%s/device", names.name[i]);

    const char *driver = file_link(ctx, device, "driver");

    if (driver && name_index(node_drivers, driver) >= 0 &&
        list_nodes(ctx, device, nodes))
      break;
  }
  listing_free(&names);
}
