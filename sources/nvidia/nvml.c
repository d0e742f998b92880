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
struct scope {
  const char *argument;
  struct bridge_type sample, read, barred, barred_gpm;
};

static const struct scope card = {
    .sample = {"nvml", METRICS(SAMPLED)},
    .read = {"nvml", METRICS(STATUS, GPM, M_BUSY)},
    .barred = {"nvml", METRICS(STATUS)},
    .barred_gpm = {"nvml", METRICS(STATUS, GPM)}};

/* Its files give the rest, and which of it NVML has depends on the release. */
static const struct scope thor = {.argument = "load",
                                  .sample = {"nvml", METRICS(M_BUSY)},
                                  .read = {"nvml", METRICS(GPM, M_BUSY)},
                                  .barred = {"nvml", METRICS(M_NONE)},
                                  .barred_gpm = {"nvml", METRICS(GPM)}};

struct nvml {
  struct bridge bridge;
  const struct scope *scope;
  bool has_gpm;
  bool idle;           /* at the last sample, or of unknown load */
  double sampled, gap; /* its time, and the seconds since the one before */
};

static bool scan(struct probe *p) {
  struct nvml *nvml = p->state;
  bool may_sleep = runtime_pm_control(p, p->gpu->dir) == CONTROL_AUTO;

  p->idle_timer = may_sleep ? IDLE_SECONDS : 0;
  nvml->scope = chip_identify(p) ? &thor : &card;
  return true;
}

static void ask(struct probe *p, const struct bridge_type *type,
                const char *request) {
  struct nvml *nvml = p->state;

  bridge_emit_waking(p, &nvml->bridge, type, nvml->scope->argument, request);
}

static void sample(struct probe *p) {
  struct nvml *nvml = p->state;
  double now = probe_now(p);

  ask(p, &nvml->scope->sample, "sample");
  nvml->idle = !(values_number(p->values, M_BUSY) > 0);
  nvml->gap = now - nvml->sampled;
  nvml->sampled = now;
}

static void read_gpu(struct probe *p) {
  struct nvml *nvml = p->state;
  const struct scope *scope = nvml->scope;

  if (may_touch(p))
    ask(p, &scope->read, "read");
  else
    ask(p, nvml->has_gpm ? &scope->barred_gpm : &scope->barred, "read");
  nvml->has_gpm |= !isnan(values_number(p->values, M_SHADER_ACTIVE));

  /* Samples so far apart never pause, but an open library is enough to keep
   * some GPUs awake. */
  if (nvml->idle && p->idle_timer > 0 && nvml->gap > p->idle_timer &&
      p->interval > p->idle_timer)
    bridge_stop(&nvml->bridge);
}

static void reconcile(struct values *values) {
  doubt_zero_load(values);
  doubt_zero_counters(values);
}

static void close_gpu(struct probe *p) {
  bridge_stop(&((struct nvml *)p->state)->bridge);
}

READER(nvml, .name = "nvml", .drivers = NAMES("nvidia"),
       .gives = METRICS(SAMPLED, M_BUSY_PEAK, STATUS, GPM),
       .state_size = sizeof(struct nvml), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu, .reconcile = reconcile,
       .close = close_gpu);
