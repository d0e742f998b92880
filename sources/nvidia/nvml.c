/* GPUs on the nvidia driver, through the NVML bridge in nvml/. Never nvgpu,
 * where NVML refuses nearly everything or succeeds with zeros. Written from
 * nvml.h of CUDA 12.6 to 13.2.
 *
 *   power/runtime_status  wakes nothing, and is read before every request
 *   the bridge            wakes the GPU, and can keep it awake just by running
 */
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/nvidia/sleep.h"
#include "sources/nvidia/zeros.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/util/counter.h"

#define SAMPLED                                                                \
  M_BUSY, M_MEMORY_BUSY, M_CLOCK_CORE, M_CLOCK_MEMORY, M_POWER_GPU,            \
      M_THROTTLED, M_THROTTLED_NOW
#define STATUS                                                                 \
  M_MEMORY_USED, M_MEMORY_FREE, M_MEMORY_TOTAL, M_CLOCK_MAX, M_POWER_CAP,      \
      M_TEMPERATURE_CORE
#define GPM                                                                    \
  M_SHADER_ACTIVE, M_SHADER_OCCUPANCY, M_TENSOR_ACTIVE, M_MEMORY_THROUGHPUT

/* The metrics of each request. The `paused` ones replace `read` while the GPU
 * must not be touched. They leave out busy, so that a 0 does not replace the
 * mean of its samples, and metrics that this GPU has never given. */
struct nvml_requests {
  const char *argument;
  struct bridge_type sample, read, paused, paused_with_gpm;
};

static const struct nvml_requests card = {
    .sample = {"nvml", METRICS(SAMPLED)},
    .read = {"nvml", METRICS(STATUS, GPM, M_BUSY)},
    .paused = {"nvml", METRICS(STATUS)},
    .paused_with_gpm = {"nvml", METRICS(STATUS, GPM)}};

/* Thor's other values come from kernel files. Which of them NVML has depends on
 * the release. */
static const struct nvml_requests thor = {
    .argument = "load",
    .sample = {"nvml", METRICS(M_BUSY)},
    .read = {"nvml", METRICS(GPM, M_BUSY)},
    .paused = {"nvml", METRICS(M_NONE)},
    .paused_with_gpm = {"nvml", METRICS(GPM)}};

struct nvml {
  struct bridge bridge;
  const struct nvml_requests *requests;
  bool has_gpm;
  double idle_timer; /* 0 if the GPU never sleeps */
  bool idle;         /* the last sample was 0 or unknown */
  double sample_time;
  double sample_gap; /* seconds between the last two samples */
};

static bool scan(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;
  bool is_thor = chip_identify(ctx) != NULL;

  nvml->requests = is_thor ? &thor : &card;
  nvml->idle_timer = nvidia_idle_timer(ctx, is_thor);
  return true;
}

/* A pause loses samples, and gains nothing while a CUDA program keeps the GPU
 * awake. Only on Thor is it safe to assume that the program uses this GPU, and
 * only if the program cannot be the PM sampling bridge. */
static double idle_timer_now(struct reader_ctx *ctx, const struct nvml *nvml) {
  if (nvml->idle_timer > 0 && nvml->requests == &thor &&
      !wanted(ctx, M_SHADER_SAMPLED) && nvidia_cuda_is_in_use(ctx))
    return 0;
  return nvml->idle_timer;
}

static void ask(struct reader_ctx *ctx, const struct bridge_type *type,
                const char *request) {
  struct nvml *nvml = ctx->state;

  bridge_emit_waking(ctx, &nvml->bridge, type, nvml->requests->argument,
                     request);
}

static void sample(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;
  double now = reader_now(ctx);

  ask(ctx, &nvml->requests->sample, "sample");
  nvml->idle = !(emitted(ctx, M_BUSY) > 0);
  nvml->sample_gap = now - nvml->sample_time;
  nvml->sample_time = now;
  set_idle_timer(ctx, idle_timer_now(ctx, nvml));
}

/* What the driver reserves is neither used nor free, but is in the total. */
static void emit_memory_full(struct reader_ctx *ctx) {
  double used = emitted(ctx, M_MEMORY_USED);

  emit_derived(ctx, M_MEMORY_FULL,
               percent_of(used, used + emitted(ctx, M_MEMORY_FREE)),
               METRICS(M_MEMORY_USED, M_MEMORY_FREE));
}

static void read_gpu(struct reader_ctx *ctx) {
  struct nvml *nvml = ctx->state;
  const struct nvml_requests *requests = nvml->requests;

  if (may_touch(ctx))
    ask(ctx, &requests->read, "read");
  else
    ask(ctx, nvml->has_gpm ? &requests->paused_with_gpm : &requests->paused,
        "read");
  nvml->has_gpm |= !isnan(emitted(ctx, M_SHADER_ACTIVE));
  if (requests == &card)
    emit_memory_full(ctx);

  /* The collector does not pause samples that are this far apart. But an open
   * NVML is enough to keep some GPUs awake, so stop the bridge. But let it
   * finish starting, or a slow NVML would never answer. */
  double timer = idle_timer_now(ctx, nvml);

  if (nvml->idle && timer > 0 && nvml->sample_gap > timer &&
      ctx->interval > timer &&
      !bridge_process_is_starting(&nvml->bridge.process))
    bridge_stop(&nvml->bridge);
}

static void reconcile(struct values *values) {
  withhold_false_zero_load(values);
  withhold_false_zero_counters(values);
}

static void close_gpu(struct reader_ctx *ctx) {
  bridge_stop(&((struct nvml *)ctx->state)->bridge);
}

READER(nvml, .name = "nvml", .priority = PRIORITY_LIBRARY,
       .drivers = NAMES("nvidia"),
       .metrics = METRICS(SAMPLED, M_BUSY_PEAK, STATUS, M_MEMORY_FULL, GPM),
       .state_size = sizeof(struct nvml), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu, .reconcile = reconcile,
       .close = close_gpu);
