/* What /proc/PID/fdinfo/FD says of one open DRM file, a "client"
 * (Documentation/gpu/drm-usage-stats.rst). Figures it leaves out are NAN. */
#ifndef GPU_CLIENTS_FDINFO_H
#define GPU_CLIENTS_FDINFO_H

#include "sources/core/catalogue.h"

enum {
  FDINFO_ENGINES_MAX = 16,
  FDINFO_REGIONS_MAX = 16,
  FDINFO_NAME_SIZE = 32,
};

struct fdinfo_engine {
  char name[FDINFO_NAME_SIZE];
  double nanoseconds;
  double cycles;
  double total_cycles; /* a clock that counts in the same unit */
  double max_hz;
  double capacity; /* identical engines behind the name; 1 unless given */
};

struct fdinfo_region {
  char name[FDINFO_NAME_SIZE];
  double total, resident; /* bytes */
};

struct fdinfo {
  char driver[FDINFO_NAME_SIZE]; /* "" if the driver keeps no statistics */
  char pdev[FDINFO_NAME_SIZE];   /* "" unless the GPU is on PCI */
  bool has_id;
  uint64_t id;
  size_t engines, regions;
  struct fdinfo_engine engine[FDINFO_ENGINES_MAX];
  struct fdinfo_region region[FDINFO_REGIONS_MAX];
};

/* Changes `text`. Returns NULL, or a constant that says what is wrong. */
const char *fdinfo_parse(char *text, struct fdinfo *info);

/* Does it say for how long any engine worked? */
bool fdinfo_has_time(const struct fdinfo *info);

/* Bytes held, in every region. */
double fdinfo_memory(const struct fdinfo *info);

/* Bytes held in the regions whose names begin with `vram_region`. If that is
 * NULL or matches no region, bytes held anywhere. */
double fdinfo_own_memory(const struct fdinfo *info, const char *vram_region);

#endif
