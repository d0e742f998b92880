/* GPUs on the nvidia driver, through the NVML bridge in nvml/. Never nvgpu,
 * where NVML refuses nearly everything or succeeds with zeros. Written from
 * nvml.h of CUDA 12.6 to 13.2 and the open kernel modules' dynamic-power.c.
 *
 *   power/runtime_status  wakes nothing, and is read before every request
 *   power/control         "auto" if the GPU may sleep
 *   the bridge            wakes the GPU, and can keep it up just by running
 */
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/nvidia/zeros.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"

/* The driver has a timer of its own: two checks for idleness 5 s apart, 0.2 s
 * to flush, and a hold-off of 5 s between one sleep and the next. */
#define IDLE_SECONDS 15.2

#define SAMPLED                                                                \
  M_BUSY, M_MEMORY_BUSY, M_CLOCK_CORE, M_CLOCK_MEMORY, M_POWER_GPU, M_THROTTLED
#define STATUS                                                                 \
  M_MEMORY_USED, M_MEMORY_FREE, M_MEMORY_TOTAL, M_CLOCK_MAX, M_POWER_CAP,      \
      M_TEMPERATURE_CORE
#define GPM                                                                    \
  M_SHADER_ACTIVE, M_SHADER_OCCUPANCY, M_TENSOR_ACTIVE, M_MEMORY_THROUGHPUT

/* What is asked of a GPU. Asleep now is no reason to overrule the samples of
 * busy, nor to start series of zeros for figures that it never gives: so a read
 * that is barred names fewer. */
struct nvml_requests {
  const char *argument;
  struct bridge_type sample, read, barred, barred_gpm;
};

static const struct nvml_requests card = {
    .sample = {"nvml", METRICS(SAMPLED)},
    .read = {"nvml", METRICS(STATUS, GPM, M_BUSY)},
    .barred = {"nvml", METRICS(STATUS)},
    .barred_gpm = {"nvml", METRICS(STATUS, GPM)}};

/* Its files give the rest, and which of it NVML has depends on the release. */
static const struct nvml_requests thor = {
    .argument = "load",
    .sample = {"nvml", METRICS(M_BUSY)},
    .read = {"nvml", METRICS(GPM, M_BUSY)},
    .barred = {"nvml", METRICS(M_NONE)},
    .barred_gpm = {"nvml", METRICS(GPM)}};

struct nvml {
  struct bridge bridge;
  const struct nvml_requests *scope;
  bool has_gpm, may_sleep;
  bool idle;           /* at the last sample, or of unknown load */
  double sampled, gap; /* its time, and the seconds since the one before */
};

static bool scan(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;

  nvml->may_sleep = runtime_pm_control(ctx, ctx->gpu->dir) == CONTROL_AUTO;
  set_idle_timer(ctx, nvml->may_sleep ? IDLE_SECONDS : 0);
  nvml->scope = chip_identify(ctx) ? &thor : &card;
  return true;
}

static void ask(struct reader_ctx *ctx, const struct bridge_type *type,
                const char *request) {
  struct nvml *nvml = ctx->state;

  bridge_emit_waking(ctx, &nvml->bridge, type, nvml->scope->argument, request);
}

static void sample(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;
  double now = reader_now(ctx);

  ask(ctx, &nvml->scope->sample, "sample");
  nvml->idle = !(emitted(ctx, M_BUSY) > 0);
  nvml->gap = now - nvml->sampled;
  nvml->sampled = now;
}

static void read_gpu(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;
  const struct nvml_requests *scope = nvml->scope;

  if (may_touch(ctx))
    ask(ctx, &scope->read, "read");
  else
    ask(ctx, nvml->has_gpm ? &scope->barred_gpm : &scope->barred, "read");
  nvml->has_gpm |= !isnan(emitted(ctx, M_SHADER_ACTIVE));

  /* Samples so far apart never pause, but an open library is enough to keep
   * some GPUs awake. */
  if (nvml->idle && nvml->may_sleep && nvml->gap > IDLE_SECONDS &&
      ctx->interval > IDLE_SECONDS)
    bridge_stop(&nvml->bridge);
}

static void reconcile(struct values *values) {
  doubt_zero_load(values);
  doubt_zero_counters(values);
}

static void close_gpu(struct reader_ctx *ctx) {
  bridge_stop(&((struct nvml *)ctx->state)->bridge);
}

READER(nvml, .name = "nvml", .priority = PRIORITY_LIBRARY,
       .drivers = NAMES("nvidia"),
       .metrics = METRICS(SAMPLED, M_BUSY_PEAK, STATUS, GPM),
       .state_size = sizeof(struct nvml), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu, .reconcile = reconcile,
       .close = close_gpu);
