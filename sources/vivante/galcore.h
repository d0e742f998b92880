/* What the parts of the reader for galcore have in common. */
#ifndef GPU_VIVANTE_GALCORE_H
#define GPU_VIVANTE_GALCORE_H

#include "sources/vivante/cores.h"
#include "sources/vivante/formats.h"
#include "sources/vivante/galcore_chip.h"
#include "sources/vivante/galcore_divider.h"
#include "sources/vivante/sensors.h"

#define GC_DEBUGFS DEBUGFS "/gc"
#define GC_REGISTER_METRICS M_ENGINE, M_BLOCK_SHADERS, M_BLOCK_NPU

/* The way to the cores' idle registers. */
struct gc_route {
  struct gc_chip chip; /* it has no cores if they may not be asked */
  struct cause cause;  /* why not */
};

struct gc_timers {
  struct counter state[GC_STATES];
  bool begun;     /* the last read is known to have begun a window */
  double read_at; /* from reader_now() */
  double on_for;  /* seconds for which the core has been On without a break */
  bool was_false; /* the last 100 % was false, and that has been logged */
};

struct galcore {
  const char *dir;
  bool in_sysfs;  /* the kernel has no debugfs */
  uint64_t model; /* of the first core; 0 if not known */
  bool lacks_cycle_counter;
  struct cause no_load; /* a fault if `load` can never give a figure */
  struct gc_route route;
  struct gc_timers timers;
  struct gc_divider divider;
  struct cores cores;
  struct viv_sensors sensors;
};

bool galcore_is_in_sysfs(struct reader_ctx *ctx);

bool galcore_read_version(struct reader_ctx *ctx, const struct galcore *galcore,
                          struct gc_version *version);

/* The rate that is set for the first core, before its own divider. */
double galcore_configured_clock(struct reader_ctx *ctx,
                                const struct galcore *galcore);

/* Emits the first core's clock and throttling, as a sample. */
void galcore_sample_clock(struct reader_ctx *ctx,
                          const struct galcore *galcore);

/* Emits the first core's clock limit, and the other clocks. */
void galcore_read_clocks(struct reader_ctx *ctx, const struct galcore *galcore);

/* Emits busy and busy_suspect, from `idle`. */
void galcore_emit_busy(struct reader_ctx *ctx, struct galcore *galcore);

/* Leaves the time since galcore_emit_busy() out of the next figure. */
void galcore_restart_busy(struct reader_ctx *ctx, struct galcore *galcore);

/* Sets `no_load`, so that `explain` does not advise a group that cannot work.
 */
void galcore_scan_load(struct reader_ctx *ctx, struct galcore *galcore);

/* Emits each core's load, from `load`. True if it has woken the cores. */
bool galcore_emit_load(struct reader_ctx *ctx, struct galcore *galcore);

void galcore_scan_route(struct reader_ctx *ctx, bool in_sysfs,
                        struct gc_route *route);

/* Emits what the group idle_register could never give on this chip, so that
 * `explain` does not advise it. */
void galcore_explain_route(struct reader_ctx *ctx,
                           const struct gc_route *route);

#endif
