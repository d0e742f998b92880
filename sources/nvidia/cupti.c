/* NVIDIA's shader counters for the whole device, through the PM sampling bridge
 * in cupti/. Checked against CUPTI 12.6 and 13.0.
 *
 *   the power state   wakes nothing, and is read before every request
 *   railgate_enable   on nvgpu, 0 if the GPU may not sleep
 *   power/control     elsewhere, "on" if it may not
 *   the bridge        wakes the GPU, and keeps it up by holding the counters
 */
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/nvidia/zeros.h"
#include "sources/source.h"
#include "sources/tegra/tegra.h"

#include <string.h>

#define ON_EVERY_CHIP M_SHADER_ACTIVE, M_SHADER_OCCUPANCY
#define GIVES                                                                  \
  METRICS(ON_EVERY_CHIP, M_TENSOR_ACTIVE, M_SHADER_ISSUE, M_L2_THROUGHPUT,     \
          M_MEMORY_THROUGHPUT, M_MEMORY_READ_THROUGHPUT,                       \
          M_MEMORY_WRITE_THROUGHPUT, M_SHADER_SAMPLED, M_SHADER_CORES, M_BUSY, \
          M_CLOCK_CORE)

enum { IDLE_SECONDS = 10, DOUBLINGS_MAX = 5 };

struct counters {
  struct bridge bridge;
  bool may_sleep;
  double idle;       /* seconds on end in which no shader worked */
  unsigned releases; /* since the GPU last slept */
};

static const struct bridge_type awake = {"cupti", GIVES};

/* Asleep now is no reason to overrule other readers' samples of busy and clock,
 * nor to start series of zeros for figures that this chip never gives. */
static const struct bridge_type barred = {"cupti", METRICS(ON_EVERY_CHIP)};

static bool on_nvgpu(const struct reader_ctx *ctx) {
  return strcmp(ctx->gpu->driver->name, "gk20a") == 0;
}

static bool scan(struct reader_ctx *ctx) {
  struct counters *counters = ctx->state;
  const char *dir = ctx->gpu->dir;

  counters->may_sleep = on_nvgpu(ctx)
                            ? file_number(ctx, dir, "railgate_enable") != 0
                            : runtime_pm_control(ctx, dir) == CONTROL_AUTO;
  return true;
}

static enum power power(struct reader_ctx *ctx) {
  return on_nvgpu(ctx) ? nvgpu_power(ctx) : runtime_pm_gpu(ctx);
}

/* The collector's pauses are for reads that restart an idle timer. Held
 * counters keep the timer from running at all, however short it is. */
static void release_if_idle(struct reader_ctx *ctx, struct counters *counters) {
  if (ctx->power == POWER_ASLEEP)
    counters->releases = 0;
  if (!may_touch(ctx) || emitted(ctx, M_SHADER_ACTIVE) > 0)
    counters->idle = 0;
  else if (!isnan(emitted(ctx, M_SHADER_SAMPLED)))
    counters->idle += ctx->interval;
  if (counters->idle < IDLE_SECONDS << counters->releases)
    return;
  bridge_stop(&counters->bridge);
  counters->idle = 0;
  if (counters->releases < DOUBLINGS_MAX)
    counters->releases++;
}

static void read_counters(struct reader_ctx *ctx) {
  struct counters *counters = ctx->state;

  bridge_emit_waking(ctx, &counters->bridge, may_touch(ctx) ? &awake : &barred,
                     NULL, "read");
  if (counters->may_sleep)
    release_if_idle(ctx, counters);
}

static void close_counters(struct reader_ctx *ctx) {
  bridge_stop(&((struct counters *)ctx->state)->bridge);
}

READER(cupti, .name = "cupti", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("nvidia", "gk20a"), .metrics = GIVES,
       .group = G_PM_SAMPLING, .state_size = sizeof(struct counters),
       .scan = scan, .power = power, .read = read_counters,
       .reconcile = doubt_zero_counters, .close = close_counters);
