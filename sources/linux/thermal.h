/* Thermal zones (Documentation/driver-api/thermal/sysfs-api.rst). */
#ifndef GPU_LINUX_THERMAL_H
#define GPU_LINUX_THERMAL_H

#include "sources/core/file.h"

#define THERMAL_CLASS "/sys/class/thermal"

/* Qualcomm's largest chips have 12 zones for the GPU. */
enum { OTHER_ZONES_MAX = 16 };

struct named_zone {
  char dir[PATH_SIZE];
  char label[LABEL_SIZE];
};

/* The zones that tell how hot a GPU is. */
struct gpu_zones {
  char core[PATH_SIZE]; /* for temperature-core; "" if the GPU has no sensor */

  /* For temperature-zone_NAME: the GPU's other sensors. If it has none at all,
   * the zones that throttle it, and the chip's and the CPU's first zone. */
  struct named_zone other[OTHER_ZONES_MAX];
  size_t others;
};

struct zone_search {
  const char *core_type; /* overrules the choice of `core`; may be NULL */
  const char *cooling;   /* the directory of the GPU's cooling device, or "" */
  bool several_gpus; /* a zone is this GPU's only if it is bound to `cooling` */
  bool npu;          /* the zones of an NPU are wanted, not a GPU's */
  bool always_chip;  /* add the chip's zones even if the GPU has its own */
};

void thermal_find_zones(struct reader_ctx *ctx, struct gpu_zones *zones,
                        const struct zone_search *search);

double thermal_celsius(struct reader_ctx *ctx, const char *zone);

/* Emits temperature-zone_NAME for each zone in `other`. */
void thermal_read_others(struct reader_ctx *ctx, const struct gpu_zones *zones);

/* Reads the `type` of a zone or a cooling device. NULL if that fails. */
const char *thermal_type(struct reader_ctx *ctx, const char *dir);

#endif
