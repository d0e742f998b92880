/* The clock divider inside each 3D core and NPU, with which NXP's galcore slows
 * a hot chip. */
#ifndef GPU_VIVANTE_GALCORE_DIVIDER_H
#define GPU_VIVANTE_GALCORE_DIVIDER_H

#include "sources/core/file.h"

#define GALCORE_DRIVER_DIR PLATFORM_DRIVERS "/galcore"

/* An i.MX 8 has a cooling device for each of its thermal zones. */
enum { GC_COOLING_MAX = 16 };

struct gc_divider {
  bool present;     /* the driver is NXP's, and reacts to heat */
  bool shows_scale; /* it has gpu3DClockScale */
  size_t cooling_devices;
  char cooling[GC_COOLING_MAX][PATH_SIZE];
};

/* The share of their set clock rate at which the cores run: 1 at full speed. */
struct gc_speed {
  double share;
  struct cause cause;
};

void gc_divider_scan(struct reader_ctx *ctx, struct gc_divider *divider);

struct gc_speed gc_divider_read(struct reader_ctx *ctx,
                                const struct gc_divider *divider);

/* Returns the rate at which a core with this set clock really runs. */
double gc_divided(struct reader_ctx *ctx, double clock, struct gc_speed speed);

/* Emits percent-throttled and gauge-throttled_thermal, as a sample. */
void gc_divider_emit_throttled(struct reader_ctx *ctx,
                               const struct gc_divider *divider,
                               struct gc_speed speed);

#endif
