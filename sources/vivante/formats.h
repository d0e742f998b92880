/* Parsers for the text files of galcore and etnaviv. They recognize a format by
 * its lines, not by the driver's release.
 *
 * Each changes its text in place, and returns NULL or the reason for refusing
 * it. A figure that the text does not give is NAN. */
#ifndef GPU_VIVANTE_FORMATS_H
#define GPU_VIVANTE_FORMATS_H

#include "sources/core/catalogue.h"

#define BLOCKS_MAX 16

enum gc_state { GC_ON, GC_OFF, GC_IDLE, GC_SUSPEND, GC_STATES };

/* Nanoseconds that the first core has spent in each power state. */
struct gc_idle {
  bool resets; /* they are since the last read, not since the driver loaded */
  double time[GC_STATES];
};

/* Bytes. */
struct gc_memory {
  double used, free, total; /* of the reserved pools */
  double contiguous, virtual;
};

struct gc_load {
  bool unsupported; /* the driver says that a core has no cycle counter */
  size_t cores;
  struct gc_core_load {
    uint64_t slot, percent;
  } core[BLOCKS_MAX];
};

/* 6.4.11.p2.745085 is {6, 4, 11, true, 745085}. */
struct gc_version {
  uint64_t major, minor, patch;
  bool has_patch_level; /* as NXP's releases have */
  uint64_t build; /* of NXP's releases, where it grows with each; else 0 */
};

/* How heat slows a core: by its clock's rate, or by a divider inside it. */
enum etnaviv_scaling { SCALING_UNKNOWN, SCALING_RATE, SCALING_DIVIDER };

struct etnaviv_status {
  size_t cores;
  struct etnaviv_core {
    char name[NAME_SIZE];
    uint64_t model; /* 0 if the kernel is too old to print it */
    enum etnaviv_scaling scaling;
    bool lacks_shaders; /* it is a 2D core */
    uint32_t working;   /* its units: see idle_register.h */
  } core[BLOCKS_MAX];
};

const char *gc_parse_idle(char *text, struct gc_idle *idle);
const char *gc_parse_meminfo(char *text, struct gc_memory *memory);
const char *gc_parse_load(char *text, struct gc_load *load);
const char *gc_parse_version(const char *text, struct gc_version *version);

/* The first core's model: 0x2000 for a GC2000. */
const char *gc_parse_info(const char *text, uint64_t *model);

/* The core clock in the present mode, in Hz. It may be NAN. */
const char *gc_parse_govern(const char *text, double *clock);

const char *etnaviv_parse_gpu(char *text, struct etnaviv_status *status);
const char *etnaviv_parse_gem(const char *text, double *bytes);

#endif
