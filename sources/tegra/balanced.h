/* NVIDIA's "balanced" cooling devices, on Xavier and older. */
#ifndef GPU_TEGRA_BALANCED_H
#define GPU_TEGRA_BALANCED_H

#include "sources/core/file.h"

enum { BALANCED_MAX = 8 };

struct balanced_devices {
  struct {
    char dir[PATH_SIZE];
    char type[NAME_SIZE];
  } device[BALANCED_MAX];
  size_t count;
  struct cause type_fault; /* why a cooling device's type is unknown, if so */
};

/* Each number comes with its cause, for with_cause(). */
struct balanced_cap {
  double active; /* 1 if any of the devices is, else 0; or NAN */
  double hertz;  /* INFINITY if there is no cap; or NAN */
  struct cause active_cause, hertz_cause;
};

void balanced_scan(struct reader_ctx *ctx, struct balanced_devices *devices);
struct balanced_cap balanced_read(struct reader_ctx *ctx,
                                  const struct balanced_devices *devices);

#endif
