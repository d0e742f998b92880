/* How each DRM driver's fdinfo differs from the next. */
#ifndef GPU_PROCESSES_DRIVERS_H
#define GPU_PROCESSES_DRIVERS_H

#include "sources/core/file.h"

#define FDINFO_DRIVERS                                                         \
  NAMES("adreno", "amdgpu", "etnaviv-gpu", "i915", "panfrost", "panthor",      \
        "v3d", "xe")

enum { DRM_NODES_MAX = 4 };

struct drm_driver {
  const char *name; /* on the bus */

  bool sums;       /* the GPU's own load and memory are its clients' sum */
  bool omits_idle; /* an engine is listed only once it has been used */
  bool sleeps;     /* its family's reads wake the GPU, and see no load */
  bool wakes;      /* so does reading fdinfo */
  bool kfd;

  /* The drivers of the device that has the DRM nodes, if the GPU may not. */
  const char *const *hosts;

  const char *cpu_engine; /* one that is not part of the GPU */

  /* Engines are timed only with this bit set in the file `profiling`. */
  unsigned profiling_bit;
  const char *untimed; /* why a client may give no times, and the cure */
};

struct drm_nodes {
  size_t count;
  unsigned minor[DRM_NODES_MAX];
};

/* `name` is one of FDINFO_DRIVERS. */
const struct drm_driver *drm_driver_named(const char *name);

/* For `scan`. Finds all the GPU's nodes, or else leaves `nodes` as it was. */
void drm_find_nodes(struct probe *p, const struct drm_driver *driver,
                    struct drm_nodes *nodes);

/* The label of an engine: one name for it, whichever driver runs the GPU. */
const char *drm_engine_label(const char *engine);

#endif
