/* NVIDIA Jetson GPUs on nvgpu, whose platform driver is named gk20a. Written
 * from nvgpu's os/linux/sysfs.c in L4T 32.7, 35.6 and 36.4.
 *
 *   load             0.1 %, over the last 0.3 s; restarts the idle timer
 *   is_railgated     yes or no; wakes nothing, at worst asks the power firmware
 *   gpu_powered_on   0 or 1; from L4T 35 off, on or "powering on"
 *   railgate_enable  whether an idle GPU is switched off
 *   railgate_delay   after how many ms
 *   tpc_fs_mask      a bit for each TPC, in hex; POWERS THE GPU ON
 *
 * Railgating is nvgpu's runtime suspend, so runtime PM's times give the share
 * awake. The rest of the module is in the other readers of this folder.
 */
#include "sources/tegra/tegra.h"

#include "sources/linux/soc.h"
#include "sources/source.h"
#include "sources/tegra/balanced.h"
#include "sources/tegra/gpcs.h"
#include "sources/tegra/release.h"

struct nvgpu {
  struct soc soc;
  const struct tegra_chip *chip;
  struct gpcs gpcs;
  struct balanced_devices balanced;
  struct cause no_devfreq; /* why there is no devfreq directory, if so */
  bool never_gates;
  bool busy;     /* at the last sample */
  unsigned tpcs; /* 0 until they have been counted */
  struct cause tpcs_origin;
};

static struct cause why_no_devfreq(struct reader_ctx *ctx) {
  char dir[PATH_SIZE];

  file_first(ctx, dir, ctx->gpu->dir, "devfreq", "");

  struct cause cause = take_cause(ctx);

  if (cause.fault && cause.fault != FAULT_ABSENT)
    return cause;
  return (struct cause){FAULT_ABSENT, cause.origin,
                        "nvgpu adds devfreq when the GPU is first used; on L4T "
                        "36 it needs the module governor_pod_scaling"};
}

static bool scan(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;
  const char *dir = ctx->gpu->dir;

  gpu->chip = chip_identify(ctx);
  gpcs_scan(ctx, &gpu->gpcs, gpu->chip);
  gpu->soc.gpu_only = true;
  soc_scan(ctx, &gpu->soc);
  gpu->no_devfreq =
      gpu->soc.devfreq[0] ? (struct cause){0} : why_no_devfreq(ctx);
  balanced_scan(ctx, &gpu->balanced);
  gpu->never_gates = file_number(ctx, dir, "railgate_enable") == 0;
  set_touch_delays_sleep(ctx, !gpu->never_gates);
  set_idle_timer(ctx, gpu->never_gates
                          ? 0
                          : file_number(ctx, dir, "railgate_delay") / 1000);
  return true;
}

static enum power powered_on(struct reader_ctx *ctx) {
  int on = file_choice(ctx, ctx->gpu->dir, "gpu_powered_on",
                       NAMES("0", "off", "1", "on", "powering on"));

  if (on < 0)
    return POWER_UNKNOWN;
  return on < 2 ? POWER_ASLEEP : POWER_AWAKE;
}

enum power nvgpu_power(struct reader_ctx *ctx) {
  int gated =
      file_choice(ctx, ctx->gpu->dir, "is_railgated", NAMES("no", "yes"));

  if (gated == 1)
    return POWER_ASLEEP;

  enum power state = powered_on(ctx);

  return state == POWER_UNKNOWN && gated == 0 ? POWER_AWAKE : state;
}

/* The power mode's cap, or a balanced device's if that is lower. */
static double clock_limit(struct reader_ctx *ctx, const struct nvgpu *gpu,
                          const struct balanced_cap *cap) {
  if (gpu->no_devfreq.fault)
    return with_cause(ctx, gpu->no_devfreq, NAN);

  /* If the cap is unknown, a clock that reaches max_freq shows that the cap is
   * no lower. */
  double cap_at_least =
      isnan(cap->hertz) ? devfreq_clock(ctx, gpu->soc.devfreq) : cap->hertz;
  double limit = devfreq_limit(ctx, gpu->soc.devfreq);

  if (isnan(limit) || isnan(cap_at_least))
    return NAN;
  return cap_at_least >= limit ? limit
                               : with_cause(ctx, cap->hertz_cause, cap->hertz);
}

/* A balanced device's first steps may slow only the CPU. That can be told only
 * if its cap is known; otherwise the GPU counts as throttled. */
static void sample_throttling(struct reader_ctx *ctx, const struct nvgpu *gpu,
                              const struct balanced_cap *cap) {
  double throttled = cap->active;

  if (throttled == 1 && cap->hertz >= devfreq_limit(ctx, gpu->soc.devfreq))
    throttled = 0;
  take_cause(ctx);
  if (throttled == 0 && (gpu->soc.cooling.dir[0] || !gpu->balanced.count)) {
    soc_sample_throttling(ctx, &gpu->soc);
    return;
  }
  emit(ctx, M_THROTTLED, with_cause(ctx, cap->active_cause, 100 * throttled));
  emit_labelled(ctx, M_THROTTLED_NOW, "thermal", throttled);
}

/* The limit is emitted only by read_gpu(): if it is unknown then, a mean of
 * earlier samples must not take its place. */
static void sample_busy_at_limit(struct reader_ctx *ctx,
                                 const struct nvgpu *gpu,
                                 const struct balanced_cap *cap) {
  double busy = emitted(ctx, M_BUSY);
  double clock = emitted(ctx, M_CLOCK_CORE);
  double limit = clock_limit(ctx, gpu, cap);

  /* A cap that has just come down is briefly below the clock. */
  double at_limit = busy * (clock > limit ? 1 : clock / limit);

  if (isnan(limit) && !isnan(busy))
    emit(ctx, M_BUSY_AT_LIMIT, NAN);
  else
    emit_derived(ctx, M_BUSY_AT_LIMIT, at_limit, METRICS(M_BUSY, M_CLOCK_CORE));
}

static void sample(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;
  struct balanced_cap cap = balanced_read(ctx, &gpu->balanced);

  if (needs_load(ctx))
    gpu->busy =
        emit(ctx, M_BUSY, waking_number(ctx, ctx->gpu->dir, "load") / 10) > 0;
  if (gpu->no_devfreq.fault && !ctx->gpu->clock)
    emit(ctx, M_CLOCK_CORE, with_cause(ctx, gpu->no_devfreq, NAN));
  else
    emit(ctx, M_CLOCK_CORE, soc_running_clock(ctx, &gpu->soc));
  if (wanted(ctx, M_THROTTLED))
    sample_throttling(ctx, gpu, &cap);
  if (wanted(ctx, M_BUSY_AT_LIMIT))
    sample_busy_at_limit(ctx, gpu, &cap);
}

static void count_tpcs(struct reader_ctx *ctx, struct nvgpu *gpu) {
  const char *line = file_line(ctx, ctx->gpu->dir, "tpc_fs_mask");
  uint64_t mask;

  if (!line)
    return;
  if (!starts_with(line, "0x") || !take_hex(&line, &mask) || !at_end(line) ||
      mask == 0) {
    file_reject(ctx, FAULT_MALFORMED, "it is not a mask of TPCs");
    return;
  }
  gpu->tpcs = (unsigned)__builtin_popcountll(mask);
  gpu->tpcs_origin = take_cause(ctx);
}

/* is_railgated is not enough: it also says "no" for a GPU that was never
 * started. */
static bool is_running(struct reader_ctx *ctx, const struct nvgpu *gpu) {
  return powered_on(ctx) == POWER_AWAKE ||
         (file_fault(ctx) == FAULT_ABSENT && ctx->power == POWER_AWAKE &&
          gpu->busy);
}

static double shader_cores(struct reader_ctx *ctx, struct nvgpu *gpu) {
  if (!gpu->tpcs && may_touch(ctx) && is_running(ctx, gpu))
    count_tpcs(ctx, gpu);
  if (!gpu->tpcs)
    return NAN;
  return with_cause(ctx, gpu->tpcs_origin, gpu->tpcs * gpu->chip->sms_per_tpc);
}

static void read_clock_range(struct reader_ctx *ctx, const struct nvgpu *gpu) {
  struct balanced_cap cap = balanced_read(ctx, &gpu->balanced);

  emit(ctx, M_CLOCK_LIMIT, clock_limit(ctx, gpu, &cap));
  emit(ctx, M_CLOCK_MAX,
       gpu->no_devfreq.fault ? with_cause(ctx, gpu->no_devfreq, NAN)
                             : devfreq_top(ctx, gpu->soc.devfreq));
}

static void read_gpu(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;

  if (wanted(ctx, M_SHADER_CORES) && gpu->chip->sms_per_tpc)
    emit(ctx, M_SHADER_CORES, shader_cores(ctx, gpu));
  gpcs_read(ctx, &gpu->gpcs);
  if (wanted(ctx, M_CLOCK_LIMIT))
    read_clock_range(ctx, gpu);
  if (wanted(ctx, M_TEMPERATURE_CORE))
    emit(ctx, M_TEMPERATURE_CORE, jetson_celsius(ctx, gpu->soc.zones.core));

  /* One cooling device's statistics would leave out the others. */
  if (!gpu->balanced.count && !gpu->balanced.type_fault.fault)
    soc_read_throttling(ctx, &gpu->soc);

  /* With railgating off, runtime PM counts a GPU that was never started as
   * active. So forget its times; the collector then works out the share awake
   * from the samples. */
  if (gpu->never_gates)
    gpu->soc.pm = (struct runtime_pm){0};
  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &gpu->soc.pm, ctx->gpu->dir));
}

DRIVER(gk20a, .family = "tegra", .kind = DEVICE_GPU, .bus = "platform",
       .name = "gk20a", .system_release = l4t_release,
       .compatibles = NAMES("nvidia,tegra210-gm20b", "nvidia,tegra186-gp10b",
                            "nvidia,gv11b", "nvidia,ga10b"));

READER(nvgpu, .name = "nvgpu", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("gk20a"), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, M_CLOCK_GPC,
                          M_SHADER_CORES, SOC_GPU_METRICS),
       .state_size = sizeof(struct nvgpu), .scan = scan, .power = nvgpu_power,
       .sample = sample, .read = read_gpu);
