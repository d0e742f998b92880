/* Written from each driver's show_fdinfo in Linux 6.12. Panthor's (6.13) and
 * etnaviv's (6.14) are from Linux 7.2. */
#include "sources/clients/drm_nodes.h"

#include "sources/clients/fdinfo_walk.h"

#include <string.h>

#define DRM_CLASS "/sys/class/drm"
#define UNTIMED "the driver does not time this GPU's engines"
#define PROFILING_OFF(driver, value)                                           \
  "profiling is off; as root: echo " value                                     \
  " | tee /sys/bus/platform/drivers/" driver "/*/profiling"

static const struct drm_driver drivers[] = {
    {"adreno", .sums = true, .untimed = UNTIMED,
     .hosts = NAMES("msm", "msm_dpu", "msm_mdp", "mdp4")},
    {"amdgpu", .omits_idle = true, .kfd = true},
    {"etnaviv-gpu", .hosts = NAMES("etnaviv"), .untimed = UNTIMED},
    {"i915", .sums = true, .sleeps = true, .untimed = UNTIMED},
    {"panfrost", .sums = true, .profiling_bit = 1,
     .untimed = PROFILING_OFF("panfrost", "1")},
    {"panthor", .sums = true, .profiling_bit = 2,
     .untimed = PROFILING_OFF("panthor", "3")},
    {"v3d", .cpu_engine = "cpu", .untimed = UNTIMED},
    {"xe", .sums = true, .sleeps = true, .wakes = true, .untimed = UNTIMED},
};

const struct drm_driver *drm_driver_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(drivers); i++)
    if (strcmp(drivers[i].name, name) == 0)
      return &drivers[i];
  return NULL;
}

static bool list_nodes(struct probe *p, const char *device,
                       struct drm_nodes *nodes) {
  struct drm_nodes found = {0};
  struct listing names;
  char dir[PATH_SIZE];

  path_join(dir, device, "drm");
  file_list(p, dir, "", &names);
  for (size_t i = 0; i < names.count && found.count < DRM_NODES_MAX; i++)
    found.count += drm_node_minor(names.name[i], &found.minor[found.count]);
  listing_free(&names);
  if (found.count)
    *nodes = found;
  return found.count > 0;
}

void drm_find_nodes(struct probe *p, const struct drm_driver *driver,
                    struct drm_nodes *nodes) {
  struct listing names;

  if (list_nodes(p, p->gpu->dir, nodes) || !driver->hosts)
    return;
  file_list(p, DRM_CLASS, "renderD", &names);
  for (size_t i = 0; i < names.count; i++) {
    char device[PATH_SIZE];

    path_format(device, DRM_CLASS "/%s/device", names.name[i]);

    const char *host = file_link(p, device, "driver");

    if (host && name_index(driver->hosts, host) >= 0 &&
        list_nodes(p, device, nodes))
      break;
  }
  listing_free(&names);
}

const char *drm_engine_label(const char *engine) {
  static const char *const i915_names[] = {"render", "copy", "video",
                                           "video-enhance", "compute"};
  int xe_class = name_index(NAMES("rcs", "bcs", "vcs", "vecs", "ccs"), engine);

  return xe_class < 0 ? engine : i915_names[xe_class];
}
