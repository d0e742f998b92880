/* NVIDIA's shader counters for the whole device, through the PM sampling bridge
 * in cupti/. Checked against CUPTI 12.6 and 13.0.
 *
 *   the power state   wakes nothing, and is read before every request
 *   railgate_enable   on nvgpu, 0 if the GPU may not sleep
 *   the bridge        wakes the GPU, and keeps it awake by holding the counters
 */
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/nvidia/sleep.h"
#include "sources/nvidia/zeros.h"
#include "sources/source.h"
#include "sources/tegra/checked_releases.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/tegra.h"

#include <string.h>

#define ON_EVERY_CHIP M_SHADER_ACTIVE, M_SHADER_OCCUPANCY
#define GIVES                                                                  \
  METRICS(ON_EVERY_CHIP, M_TENSOR_ACTIVE, M_SHADER_ISSUE, M_L2_THROUGHPUT,     \
          M_MEMORY_THROUGHPUT, M_MEMORY_READ_THROUGHPUT,                       \
          M_MEMORY_WRITE_THROUGHPUT, M_SHADER_SAMPLED, M_SHADER_CORES, M_BUSY, \
          M_CLOCK_CORE)

#define OLD_CHIP "this chip has no PM sampling; "
#define OLD_RELEASE "PM sampling needs CUDA 12.6, and so L4T 36; "
#define TRY_TRACING "Collect \"cuda_trace\" gives an estimate"
#define TRY_EITHER                                                             \
  "Collect \"warp_masks\" (unproven) or \"cuda_trace\" gives an estimate"

enum { IDLE_SECONDS = 10, DOUBLINGS_MAX = 5 };

struct pm_sampling {
  struct bridge bridge;
  const char *unsupported;
  bool may_sleep;
  double idle_seconds; /* since a shader last worked */
  unsigned releases;   /* since the GPU last slept */
};

static const struct bridge_type when_readable = {"cupti", GIVES};

/* While the GPU must not be touched, fewer metrics are reported as 0. Busy and
 * the clock are left to other readers' samples, and metrics that only some
 * chips have are left out. */
static const struct bridge_type when_unreadable = {"cupti",
                                                   METRICS(ON_EVERY_CHIP)};

static bool on_nvgpu(const struct reader_ctx *ctx) {
  return strcmp(ctx->gpu->driver->name, "gk20a") == 0;
}

static const char *unsupported(const struct gpu *gpu, const char *model) {
  const struct tegra_chip *chip = chip_of_model(model);
  unsigned l4t_major = checked_l4t_major(gpu->release);

  if (chip && chip->lacks_pm_sampling)
    return l4t_major ? OLD_CHIP TRY_EITHER : OLD_CHIP TRY_TRACING;
  return chip && l4t_major && l4t_major < 36 ? OLD_RELEASE TRY_EITHER : NULL;
}

static bool scan(struct reader_ctx *ctx) {
  struct pm_sampling *counters = ctx->state;
  const struct tegra_chip *chip = chip_identify(ctx);
  const char *dir = ctx->gpu->dir;

  counters->unsupported = chip ? unsupported(ctx->gpu, chip->model) : NULL;
  counters->may_sleep = on_nvgpu(ctx)
                            ? file_number(ctx, dir, "railgate_enable") != 0
                            : nvidia_idle_timer(ctx, chip && chip->is_thor) > 0;
  return true;
}

static enum power power(struct reader_ctx *ctx) {
  return on_nvgpu(ctx) ? nvgpu_power(ctx) : runtime_pm_gpu(ctx);
}

/* While the bridge holds the counters, the GPU's idle timer does not run at
 * all. The collector's pauses only help with reads that restart the timer, so
 * this reader stops its bridge itself. */
static void release_if_idle(struct reader_ctx *ctx,
                            struct pm_sampling *counters) {
  if (ctx->power == POWER_ASLEEP)
    counters->releases = 0;
  if (!may_touch(ctx) || emitted(ctx, M_SHADER_ACTIVE) > 0)
    counters->idle_seconds = 0;
  else if (!isnan(emitted(ctx, M_SHADER_SAMPLED)))
    counters->idle_seconds += ctx->interval;
  if (counters->idle_seconds < IDLE_SECONDS << counters->releases)
    return;
  bridge_stop(&counters->bridge);
  counters->idle_seconds = 0;
  if (counters->releases < DOUBLINGS_MAX)
    counters->releases++;
}

static void read_counters(struct reader_ctx *ctx) {
  struct pm_sampling *counters = ctx->state;

  if (counters->unsupported) {
    for (const enum metric *metric = when_unreadable.metrics; *metric; metric++)
      withhold(ctx, *metric, counters->unsupported);
    return;
  }
  bridge_emit_waking(ctx, &counters->bridge,
                     may_touch(ctx) ? &when_readable : &when_unreadable, NULL,
                     "read");
  if (counters->may_sleep)
    release_if_idle(ctx, counters);
}

static void close_counters(struct reader_ctx *ctx) {
  bridge_stop(&((struct pm_sampling *)ctx->state)->bridge);
}

READER(cupti, .name = "cupti", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("nvidia", "gk20a"), .metrics = GIVES,
       .group = G_PM_SAMPLING, .exclusive = true,
       .state_size = sizeof(struct pm_sampling), .unsupported = unsupported,
       .scan = scan, .power = power, .read = read_counters,
       .reconcile = withhold_false_zero_counters, .close = close_counters);
